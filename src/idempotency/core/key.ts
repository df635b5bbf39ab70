import { isUtf8 } from 'node:buffer';
import type { IncomingMessage } from 'node:http';
import { inspect } from 'node:util';

export const KEY_HEADER = 'idempotency-key';
export const MAX_KEY_LENGTH = 255;
export const NAME_EXPECTED = `text of 1 to ${MAX_KEY_LENGTH} characters on one line`;

export type KeyReading =
  | { readonly kind: 'key'; readonly key: string }
  | { readonly kind: 'none' }
  | { readonly kind: 'bad'; readonly code: 'key_too_long' | 'key_invalid' };

const NON_ASCII = /[\x80-\xff]/;
const CONTROL = /\p{Cc}/u;
const QUOTED = /^"((?:[^"\\]|\\["\\])*)"$/;

/**
 * The key in a request's `Idempotency-Key` header, as the admin routes and events show it: without
 * quotes, and decoded as UTF-8. Undefined if there is none, or if it would be refused.
 */
export function idempotencyKeyOf(request: IncomingMessage): string | undefined {
  const reading = sentKey(request);
  return reading.kind === 'key' ? reading.key : undefined;
}

export function sentKey({ headers, rawHeaders }: IncomingMessage): KeyReading {
  const header = headers[KEY_HEADER];
  if (typeof header !== 'string') return readKey(header ?? []);
  // Node joins repeated headers with a comma, which a single key may hold too.
  const isKey = (_: string, index: number): boolean =>
    index % 2 === 1 && rawHeaders[index - 1]?.toLowerCase() === KEY_HEADER;
  const repeated = header.includes(',') ? rawHeaders.filter(isKey) : [];
  return readKey(repeated.length > 1 ? repeated : [header]);
}

/** Reads the key from a request's `Idempotency-Key` headers, each as Node gives it: in Latin-1. */
export function readKey(headers: readonly string[]): KeyReading {
  const keys = headers.map((header) => unquote(decode(header))).filter((key) => key !== '');
  const [key] = keys;
  if (key === undefined) return { kind: 'none' };
  if (keys.some(isTooLong)) return { kind: 'bad', code: 'key_too_long' };
  if (hasControlCharacter(key) || keys.some((other) => other !== key)) {
    return { kind: 'bad', code: 'key_invalid' };
  }
  return { kind: 'key', key };
}

/** Reads a key that code has given: as it is, with no quotes to take off. */
export function readKeyValue(value: unknown): KeyReading {
  if (value === undefined || value === null || value === '') return { kind: 'none' };
  // A larger number has lost digits, and may be another's by now.
  const isExact = typeof value === 'number' && Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  const key = isExact || typeof value === 'bigint' ? String(value) : value;
  if (typeof key !== 'string') return { kind: 'bad', code: 'key_invalid' };
  if (isTooLong(key)) return { kind: 'bad', code: 'key_too_long' };
  const isText = key.isWellFormed() && !hasControlCharacter(key);
  return isText ? { kind: 'key', key } : { kind: 'bad', code: 'key_invalid' };
}

/** Checks the name of an operation, a scope or a step, which is stored beside a key. */
export function checkedName(value: unknown, what: string): string {
  const reading = readKeyValue(value);
  if (reading.kind === 'key') return reading.key;
  const given = inspect(value, { depth: 0, maxStringLength: 40, breakLength: Infinity });
  throw new TypeError(`${what} must be ${NAME_EXPECTED}, not ${given}`);
}

export function hasControlCharacter(text: string): boolean {
  return CONTROL.test(text);
}

function isTooLong(key: string): boolean {
  return key.length > MAX_KEY_LENGTH && Array.from(key).length > MAX_KEY_LENGTH;
}

/** Bytes that aren't UTF-8 stay Latin-1, which is how `fetch` sends a key such as `café`. */
function decode(header: string): string {
  if (!NON_ASCII.test(header)) return header;
  const bytes = Buffer.from(header, 'latin1');
  return isUtf8(bytes) ? bytes.toString('utf8') : header;
}

function unquote(text: string): string {
  return QUOTED.exec(text)?.[1]?.replace(/\\(.)/g, '$1') ?? text;
}
