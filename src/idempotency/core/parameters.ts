import { isUtf8 } from 'node:buffer';
import { createHash, type Hash } from 'node:crypto';
import { MIMEType } from 'node:util';
import { LRUCache } from 'lru-cache';
import { canonicalJson } from './canonical-json.js';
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
