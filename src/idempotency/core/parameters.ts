import { isUtf8 } from 'node:buffer';
import { canonicalJson } from './canonical-json.js';

/** A body in the form in which equal bodies are identical. */
export type ComparableBody =
  | { readonly kind: 'json' | 'parsed'; readonly content: string }
  | { readonly kind: 'bytes' | 'multipart'; readonly content: Buffer }
  | { readonly kind: 'too_large' };

/** What must be the same for a request to be a repeat, besides its method and path. */
export interface Parameters {
  readonly query: string;
  readonly body: ComparableBody;
}

export const NO_BODY: ComparableBody = { kind: 'bytes', content: Buffer.alloc(0) };
export const TOO_LARGE: ComparableBody = { kind: 'too_large' };

const JSON_TYPE = /^application\/(?:[^;\s]+\+)?json\s*(?:;|$)/i;
const BOUNDARY = /^multipart\/.*?;\s*boundary=(?:"([^"]+)"|([^;\s]+))/i;

export function isJsonType(contentType: string): boolean {
  return JSON_TYPE.test(contentType);
}

export function comparableBody(bytes: Buffer, contentType: string): ComparableBody {
  if (isJsonType(contentType) && isUtf8(bytes)) {
    const content = canonicalJson(bytes.toString('utf8').replace(/^\uFEFF/, ''));
    if (content !== undefined) return { kind: 'json', content };
  }
  const [, quoted, bare] = BOUNDARY.exec(contentType) ?? [];
  const boundary = quoted ?? bare;
  return boundary === undefined
    ? { kind: 'bytes', content: bytes }
    : { kind: 'multipart', content: withoutBoundary(bytes, boundary) };
}

/** Clients draw a new boundary for each attempt, so each part's length takes its place. */
function withoutBoundary(bytes: Buffer, boundary: string): Buffer {
  const parts = bytes.toString('latin1').split(`--${boundary}`);
  return Buffer.from(parts.map((part) => `${part.length}:${part}`).join(''), 'latin1');
}
