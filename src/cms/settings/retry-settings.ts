import { CATALOG } from '../../idempotency/internal.js';

/** A client that waits out a time-out or two, and backs off, must still find its key. */
const SHORTEST_SAFE_TTL_MS = 5 * 60_000;

const { autoMethods, dataTtl, autoGenerate } = CATALOG;

/** The settings that decide whether a retry runs again. */
export interface RetrySettings {
  readonly methods: string[];
  /** As it was written, such as `24h`. */
  readonly dataTtl: string;
  readonly autoGenerate: boolean;
  /** How each setting lets a retry make a duplicate, by the names of those that do. */
  readonly risks: ReadonlyMap<string, string>;
}

export function readRetrySettings(textOf: (variable: string) => string): RetrySettings {
  const methods = [...(autoMethods.format.parse(textOf(autoMethods.variable)) ?? [])];
  const ttl = textOf(dataTtl.variable);
  const risks = new Map<string, string>();
  if (!methods.includes('POST')) {
    risks.set(autoMethods.variable, 'POST ignores its key, so a retried create makes a duplicate.');
  }
  if ((dataTtl.format.parse(ttl) ?? 0) < SHORTEST_SAFE_TTL_MS) {
    risks.set(
      dataTtl.variable,
      `Keys are forgotten after ${ttl}, so a later retry makes a duplicate.`,
    );
  }
  const generates = autoGenerate.format.parse(textOf(autoGenerate.variable)) === true;
  return { methods, dataTtl: ttl, autoGenerate: generates, risks };
}
