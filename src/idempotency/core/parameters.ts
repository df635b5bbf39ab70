import { isUtf8 } from 'node:buffer';
import { MIMEType } from 'node:util';
import { LRUCache } from 'lru-cache';
import { canonicalJson } from './canonical-json.js';
import { toJson } from './json-value.js';

/** A body in the form in which equal bodies are identical. */
export type ComparableBody =
  | { readonly kind: 'json' | 'parsed' | 'value'; readonly content: string }
  | { readonly kind: 'bytes' | 'multipart'; readonly content: Buffer }
  | { readonly kind: 'too_large' };

/** What must be the same for a request to be a repeat, besides its method and path. */
export interface Parameters {
  /** Absent where nothing is compared. */
  readonly query?: string;
  readonly body: ComparableBody;
}

export const NO_BODY: ComparableBody = { kind: 'bytes', content: Buffer.alloc(0) };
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

export function comparableBody(bytes: Buffer, contentType: string): ComparableBody {
  const { json, boundary } = bodyTypes.memo(contentType);
  if (json && isUtf8(bytes)) {
    const content = canonicalJson(bytes.toString('utf8').replace(/^\uFEFF/, ''));
    if (content !== undefined) return { kind: 'json', content };
  }
  return boundary
    ? { kind: 'multipart', content: withoutBoundary(bytes, boundary) }
    : { kind: 'bytes', content: bytes };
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
