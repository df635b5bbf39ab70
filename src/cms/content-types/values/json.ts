import { isStorable } from '../../platform/validation/storable-text.js';
import type { Json } from '../content-type.model.js';
import { refuse, type Refused } from './checked.js';

export const OUT_OF_RANGE = refuse(
  'out_of_range',
  'must not hold a number that a double would change: send it as text',
);

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Finds anything in a parsed JSON value that would not come back from storage as it was sent. */
export function findUnstorable(value: unknown): Refused | undefined {
  if (typeof value === 'string' && !isStorable(value)) {
    return refuse('invalid_text', 'must not contain a NUL character or half a surrogate pair');
  }
  // The body's parser makes every such number infinite.
  if (typeof value === 'number' && !Number.isFinite(value)) return OUT_OF_RANGE;
  if (typeof value !== 'object' || value === null) return undefined;
  const parts: unknown[] = Array.isArray(value) ? value : Object.entries(value).flat();
  for (const part of parts) {
    const refused = findUnstorable(part);
    if (refused) return refused;
  }
  return undefined;
}

/** The same text for values that differ only in the order of their members. */
export function canonical(value: Json): string {
  return JSON.stringify(value, (_name, part: unknown) =>
    isRecord(part)
      ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
      : part,
  );
}
