import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { HeaderLines } from '../../core/answer-codec.js';

const CREDENTIALS = [
  'authorization',
  'proxy-authorization',
  'cookie',
  'set-cookie',
  'x-api-key',
  'x-csrf-token',
];
const OF_ONE_EXCHANGE = [
  'connection',
  'content-length',
  'date',
  'keep-alive',
  'request-id',
  'server-timing',
  'traceparent',
  'trailer',
  'transfer-encoding',
  'x-correlation-id',
  'x-request-id',
];
const NEVER_STORED = new Set([...CREDENTIALS, ...OF_ONE_EXCHANGE]);
const NEVER_STORED_FAMILY = /^(?:access-control-|idempotency-|(?:x-)?rate-?limit)/;

/** The headers that a route set. Those that were there before it are made afresh for a replay. */
export function headersToStore(
  before: OutgoingHttpHeaders,
  after: OutgoingHttpHeaders,
): HeaderLines {
  const lines: [string, string][] = [];
  for (const name in after) {
    const value = after[name];
    if (value === undefined || NEVER_STORED.has(name) || NEVER_STORED_FAMILY.test(name)) continue;
    // A list can have grown in place, so it counts as changed.
    if (Array.isArray(value))
      for (const item of value as unknown[]) lines.push([name, String(item)]);
    else if (value !== before[name]) lines.push([name, String(value)]);
  }
  return lines;
}

export function applyStoredHeaders(response: ServerResponse, lines: HeaderLines): void {
  let previous: string | undefined;
  for (const [name, value] of lines) {
    if (name === previous) response.appendHeader(name, value);
    else response.setHeader(name, value);
    previous = name;
  }
}

/** Makes a response's headers what they were when `snapshot` was taken. */
export function restoreHeaders(response: ServerResponse, snapshot: OutgoingHttpHeaders): void {
  const current = response.getHeaders();
  for (const name in current) if (!(name in snapshot)) response.removeHeader(name);
  for (const name in snapshot) {
    const value = snapshot[name];
    if (value !== undefined && value !== current[name]) response.setHeader(name, value);
  }
}

/** Does what `writeHead(status, [message], [headers])` would, short of committing the response. */
export function applyHead(response: ServerResponse, status: number, rest: unknown[]): void {
  response.statusCode = status;
  const [first, second] = rest;
  if (typeof first === 'string') response.statusMessage = first;
  const headers = (typeof first === 'string' ? second : (second ?? first)) ?? {};
  if (!Array.isArray(headers)) {
    for (const [name, value] of Object.entries(headers as OutgoingHttpHeaders)) {
      if (value !== undefined) response.setHeader(name, value);
    }
    return;
  }
  const flat = (Array.isArray(headers[0]) ? headers.flat() : headers) as string[];
  const names = flat.filter((_, index) => index % 2 === 0);
  for (const name of names) response.removeHeader(name);
  names.forEach((name, index) => response.appendHeader(name, flat[index * 2 + 1] ?? ''));
}
