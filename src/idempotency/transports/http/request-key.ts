import type { IncomingMessage } from 'node:http';
import { readKey, type KeyReading } from '../../core/key.js';
import type { Wait } from '../../core/waiting-room.js';

export const KEY_HEADER = 'idempotency-key';

const MAX_WAIT_SECONDS = 30;
const WAIT_PREFERENCE = /(?:^|,)\s*wait\s*=\s*"?(\d+)"?\s*(?:[,;]|$)/i;

export function sentKey({ headers, rawHeaders }: IncomingMessage): KeyReading {
  const header = headers[KEY_HEADER];
  if (typeof header !== 'string') return readKey(header ?? []);
  // Node joins repeated headers with a comma, which a single key may hold too.
  const isKey = (_: string, index: number): boolean =>
    index % 2 === 1 && rawHeaders[index - 1]?.toLowerCase() === KEY_HEADER;
  const repeated = header.includes(',') ? rawHeaders.filter(isKey) : [];
  return readKey(repeated.length > 1 ? repeated : [header]);
}

/** How long `Prefer: wait=N` (RFC 7240) lets a repeat wait for the first request. */
export function preferredWait(
  { headers }: Pick<IncomingMessage, 'headers'>,
  isGone?: () => boolean,
): Wait | undefined {
  if (headers.prefer === undefined) return undefined;
  const seconds = Number(WAIT_PREFERENCE.exec(String(headers.prefer))?.[1] ?? 0);
  return seconds > 0 ? { ms: Math.min(seconds, MAX_WAIT_SECONDS) * 1000, isGone } : undefined;
}
