import { isDeepStrictEqual } from 'node:util';
import type { Changes } from './write-events.js';

/** Those of the members that differ. One side is missing for what is made or deleted. */
export function changesOf<T>(
  members: readonly (keyof T & string)[],
  before: T | undefined,
  after: T | undefined,
): Changes {
  const pairs = members.map(
    (member) => [member, { from: before?.[member] ?? null, to: after?.[member] ?? null }] as const,
  );
  return Object.fromEntries(pairs.filter(([, { from, to }]) => !isDeepStrictEqual(from, to)));
}
