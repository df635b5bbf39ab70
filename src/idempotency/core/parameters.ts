import { isUtf8 } from 'node:buffer';
import { createHash, type Hash } from 'node:crypto';
import { MIMEType } from 'node:util';
import { LRUCache } from 'lru-cache';
import { toJson } from './json-value.js';

/** A body in the form in which equal bodies are identical. */
export type ComparableBody =
  | {
      readonly kind: 'json' | 'parsed' | 'value' | 'bytes' | 'multipart' | 'stream';
      readonly content: string | Buffer;
      /** Made from the bytes that arrived. Where two bodies both have it, it alone decides. */
      readonly exact?: string | Buffer;
    }
  | { readonly kind: 'too_large' };

export type ComparedBody = Exclude<ComparableBody, { kind: 'too_large' }>;

/** What must be the same for a request to be a repeat, besides its method and path. */
export interface Parameters {
  /** Absent where neither the query nor the body is compared. */
  readonly query?: string;
  readonly body: ComparableBody;
  /** The values of the headers that choose a tenant or an API version. */
  readonly headers?: string;
}

const EMPTY = Buffer.alloc(0);
const MAX_HELD_JSON_BYTES = 1024 * 1024;

export const NO_BODY: ComparedBody = { kind: 'bytes', content: EMPTY };
export const TOO_LARGE: ComparableBody = { kind: 'too_large' };
export const NOT_COMPARED: Parameters = { body: TOO_LARGE };

/** `MIMEType` takes quadratic time over a run of spaces. A boundary has at most 70 characters. */
const MAX_TYPE_LENGTH = 1024;

interface BodyType {
  readonly json: boolean;
  readonly boundary?: string;
}

/** Nearly all requests share a few content types, and parsing one costs as much as a digest. */
const bodyTypes = new LRUCache<string, BodyType>({ max: 100, memoMethod: parseBodyType });

export function isJsonType(contentType: string): boolean {
  return bodyTypes.memo(contentType).json;
}

export function comparableBody(bytes: Buffer, contentType: string): ComparedBody {
  const { json, boundary } = bodyTypes.memo(contentType);
  if (json && isUtf8(bytes)) {
    const content = canonicalJson(bytes.toString('utf8').replace(/^\uFEFF/, ''));
    if (content !== undefined) return { kind: 'json', content };
  }
  if (!boundary) return { kind: 'bytes', content: bytes };
  // A repeat with a longer boundary may be too large to hold, and then has only this digest.
  const { content: exact } = new StreamedBody(contentType).add(bytes).end();
  return { kind: 'multipart', content: withoutBoundary(bytes, boundary), exact };
}

/** Reduces a body of any size to a {@link ComparableBody}, chunk by chunk and in level memory. */
export class StreamedBody {
  /** JSON can only be compared by meaning as a whole, so it is held until it grows too large. */
  private json?: Buffer[];
  private size = 0;
  private hash?: Hash;
  private readonly delimiter?: Buffer;
  /** Where the multipart delimiters were, which takes the place of their text. */
  private offsets?: Hash;
  private hashedBytes = 0;
  /** The end of the last chunk, which may be the start of a delimiter. */
  private tail: Buffer = EMPTY;

  constructor(private readonly contentType: string) {
    const { json, boundary } = bodyTypes.memo(contentType);
    if (json) this.json = [];
    if (boundary) this.delimiter = Buffer.from(`--${boundary}`, 'latin1');
  }

  add(chunk: Buffer): this {
    this.size += chunk.length;
    if (this.json) {
      this.json.push(chunk);
      if (this.size <= MAX_HELD_JSON_BYTES) return this;
      for (const held of this.json) this.update(held);
      this.json = undefined;
    } else if (this.delimiter) this.addParts(Buffer.concat([this.tail, chunk]), this.delimiter);
    else this.update(chunk);
    return this;
  }

  end(): ComparedBody {
    if (this.json) return comparableBody(Buffer.concat(this.json), this.contentType);
    const content = `${this.update(this.tail).digest('hex')}${this.offsets?.digest('hex') ?? ''}`;
    return { kind: 'stream', content, exact: content };
  }

  private addParts(bytes: Buffer, delimiter: Buffer): void {
    let start = 0;
    for (let at; (at = bytes.indexOf(delimiter, start)) !== -1; start = at + delimiter.length) {
      this.update(bytes.subarray(start, at));
      (this.offsets ??= createHash('sha256')).update(`${this.hashedBytes},`);
    }
    const tailStart = Math.max(start, bytes.length - delimiter.length + 1);
    this.update(bytes.subarray(start, tailStart));
    this.tail = bytes.subarray(tailStart);
  }

  private update(bytes: Buffer): Hash {
    this.hashedBytes += bytes.length;
    return (this.hash ??= createHash('sha256')).update(bytes);
  }
}

/** A value that is compared as JSON, by meaning. `what` names it if JSON can't hold it. */
export function parametersOfValue(value: unknown, what: string): Parameters {
  const content = canonicalJson(toJson(value, what) ?? '');
  return { query: '', body: content === undefined ? NO_BODY : { kind: 'value', content } };
}

function parseBodyType(contentType: string): BodyType {
  try {
    const { type, subtype, params } = new MIMEType(contentType.slice(0, MAX_TYPE_LENGTH));
    if (type === 'multipart') return { json: false, boundary: params.get('boundary') ?? '' };
    return { json: type === 'application' && (subtype === 'json' || subtype.endsWith('+json')) };
  } catch {
    return { json: false };
  }
}

/** Clients draw a new boundary for each attempt, so each part's length takes its place. */
function withoutBoundary(bytes: Buffer, boundary: string): Buffer {
  const parts = bytes.toString('latin1').split(`--${boundary}`);
  return Buffer.from(parts.map((part) => `${part.length}:${part}`).join(''), 'latin1');
}

/** A number with 16 digits or an exponent: only such a one can lose precision in a double. */
const MAYBE_INEXACT = /(?:^|[:,[])\s*-?(?:[\d.]{16}|[\d.]+[eE])/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const NUMBER_PARTS = /^(-?)(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/;
const LONE_SURROGATE = /\p{Surrogate}/u;

/** Made once, since joining texts is most of the work, and most strings are short. */
const STRING_OPENINGS = Array.from({ length: 256 }, (_, length) => stringOpening(length));
const FEW_NAMES = 16;

/**
 * One text for all JSON documents that mean the same, and for no other; undefined if it isn't JSON.
 * Stored fingerprints are digests of this text, so it must never change.
 */
function canonicalJson(json: string): string | undefined {
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch {
    return undefined;
  }
  const exact = MAYBE_INEXACT.test(json) ? quoteInexactNumbers(json) : json;
  // The parsed value says which places hold numbers, and the quoted copy says which numbers.
  return canonicalValue(exact === json ? [value] : [value, JSON.parse(exact)]);
}

/**
 * The same for parsed values. Lengths stand in for quotes and brackets, so nothing needs escaping,
 * and there is no recursion for a deep body to overflow. Undefined beyond `maxLength`, which also
 * ends the walk of a value that holds itself.
 */
export function canonicalValue(values: unknown[], maxLength = Infinity): string | undefined {
  const pending = [...values];
  let text = '';
  while (pending.length > 0) {
    if (text.length > maxLength) return undefined;
    const value = pending.pop();
    if (typeof value === 'string') {
      text += STRING_OPENINGS[value.length] ?? stringOpening(value.length);
      text += value;
    } else if (typeof value !== 'object' || value === null) {
      text += `=${String(value)}`;
    } else if (Array.isArray(value)) {
      text += `[${value.length}`;
      for (const item of value) pending.push(item);
    } else if ('toJSON' in value && typeof value.toJSON === 'function') {
      text += '~';
      pending.push(Reflect.apply(value.toJSON, value, []));
    } else {
      const names = sortedNames(value);
      text += `{${names.length}`;
      for (const name of names) pending.push((value as Record<string, unknown>)[name], name);
    }
  }
  // As UTF-8, all lone surrogates would be the same character. The search also makes V8 join the
  // text's pieces, which take several times its size.
  return LONE_SURROGATE.test(text) ? `!${JSON.stringify(text)}` : text;
}

function stringOpening(length: number): string {
  return `"${length}:`;
}

/** `sort()` allocates a kilobyte however short the list is, so a few are sorted by insertion. */
function sortedNames(value: object): string[] {
  const names = Object.keys(value);
  if (names.length > FEW_NAMES) return names.sort();
  for (const [index, name] of names.entries()) {
    let place = index;
    for (; place > 0 && name < (names[place - 1] as string); place--) {
      names[place] = names[place - 1] as string;
    }
    names[place] = name;
  }
  return names;
}

function quoteInexactNumbers(json: string): string {
  return json.replace(STRING_OR_NUMBER, (token) => {
    if (token.startsWith('"')) return token;
    const exact = exactDecimal(token);
    return exact === exactDecimal(String(Number(token))) ? token : `"${exact}"`;
  });
}

/** One spelling for each decimal number: `1.50e2` and `150` are both `15e1`. */
function exactDecimal(number: string): string {
  const parts = NUMBER_PARTS.exec(number);
  if (!parts) return number;
  const [, sign = '', whole = '', fraction = '', exponent = '0'] = parts;
  const digits = (whole + fraction).replace(/^0+/, '');
  const significant = /^\d*[1-9]/.exec(digits)?.[0];
  if (significant === undefined) return '0';
  const shift = digits.length - significant.length - fraction.length;
  return `${sign}${significant}e${String(BigInt(exponent) + BigInt(shift))}`;
}
