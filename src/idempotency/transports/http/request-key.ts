import type { Request } from 'express';
import { readKey, type KeyReading } from '../../core/key.js';

export const KEY_HEADER = 'idempotency-key';

const MAX_WAIT_SECONDS = 30;
const WAIT_PREFERENCE = /(?:^|,)\s*wait\s*=\s*"?(\d+)"?\s*(?:[,;]|$)/i;
const KEY_IN_FORCE = Symbol('idempotency key');

type KeyedRequest = Request & { [KEY_IN_FORCE]?: string };

export function sentKey(request: Request): KeyReading {
  const header = request.headers[KEY_HEADER];
  if (typeof header !== 'string') return readKey(header ?? []);
  // Node joins repeated headers with a comma, which a single key may hold too.
  const repeated = header.includes(',') ? request.headersDistinct[KEY_HEADER] : undefined;
  return readKey(repeated ?? [header]);
}

/** How long `Prefer: wait=N` (RFC 7240) lets a repeat wait for the first request. */
export function preferredWaitMs({ headers }: Request): number {
  if (headers.prefer === undefined) return 0;
  const seconds = WAIT_PREFERENCE.exec(String(headers.prefer))?.[1] ?? 0;
  return Math.min(Number(seconds), MAX_WAIT_SECONDS) * 1000;
}

export function putKeyInForce(request: KeyedRequest, key: string): void {
  request[KEY_IN_FORCE] = key;
}

export function keyInForce(request: KeyedRequest): string | undefined {
  return request[KEY_IN_FORCE];
}
