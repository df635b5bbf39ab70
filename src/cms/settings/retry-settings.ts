import { parseBoolean, parseDuration } from '../../idempotency/index.js';
import { parseList } from '../platform/config/setting.decorators.js';

/** A client that waits out a time-out or two, and backs off, must still find its key. */
const SHORTEST_SAFE_TTL_MS = 5 * 60_000;

const METHODS = 'IDEMPOTENCY_AUTO_METHODS';
const DATA_TTL = 'IDEMPOTENCY_DATA_TTL';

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
  const methods = [...new Set(parseList(textOf(METHODS).toUpperCase()))].filter(
    (name) => name !== 'NONE',
  );
  const ttl = textOf(DATA_TTL);
  const risks = new Map<string, string>();
  if (!methods.includes('POST')) {
    risks.set(METHODS, 'POST ignores its key, so a retried create makes a duplicate.');
  }
  if ((parseDuration(ttl) ?? 0) < SHORTEST_SAFE_TTL_MS) {
    risks.set(DATA_TTL, `Keys are forgotten after ${ttl}, so a later retry makes a duplicate.`);
  }
  const generates = parseBoolean(textOf('IDEMPOTENCY_AUTO_GENERATE')) === true;
  return { methods, dataTtl: ttl, autoGenerate: generates, risks };
}
