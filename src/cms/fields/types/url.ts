import { refuse, type Refused } from '../checked.js';
import type { FieldHandler } from '../field-handler.js';
import { formattedText, readFormatted } from './text.js';

const MAX_URL_KIB = 64;
/** DNS allows 253 characters. Punycode takes time in the square of a host's length. */
const MAX_HOST_BYTES = 1024;

/** Where the URL parser looks for a host: past any slashes, and before the path. */
const AUTHORITY = /^https?:[/\\]*([^/\\?#]*)/iu;

export const url: FieldHandler = {
  ...formattedText,
  schema: { type: 'string', format: 'uri' },
  read: (input) =>
    (typeof input === 'string' ? checkLength(input.trim()) : undefined) ??
    readFormatted(input, 'an http or https URL', isWebAddress),
};

function checkLength(text: string): Refused | undefined {
  if (Buffer.byteLength(text) > MAX_URL_KIB * 1024) {
    return refuse('too_long', `must be a URL of at most ${MAX_URL_KIB} KiB`);
  }
  const authority = AUTHORITY.exec(text)?.[1] ?? '';
  if (Buffer.byteLength(authority.slice(authority.lastIndexOf('@') + 1)) > MAX_HOST_BYTES) {
    return refuse('too_long', `must be a URL whose host has at most ${MAX_HOST_BYTES} bytes`);
  }
  return undefined;
}

function isWebAddress(text: string): boolean {
  // The URL parser forgives white space and missing slashes, which a link made from the text won't.
  if (!/^https?:\/\/[^\s\p{Cc}]+$/iu.test(text)) return false;
  try {
    // Once it is optimised, Node 20's `URL.canParse` refuses a host such as münchen.de.
    new URL(text);
    return true;
  } catch {
    return false;
  }
}
