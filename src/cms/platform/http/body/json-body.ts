import { MIMEType } from 'node:util';
import { BadRequestException, UnsupportedMediaTypeException } from '@nestjs/common';
import { markOutOfRange } from '../../../../shared/json-numbers.js';
import { messageOf } from '../../errors/boot.error.js';

const MAX_DEPTH = 100;
/** `MIMEType` takes quadratic time over a run of spaces. */
const MAX_TYPE_LENGTH = 1024;

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** The value of a body that says it is JSON; undefined for any other, and for an empty one. */
export function parseJsonBody(bytes: Buffer, contentType = ''): unknown {
  if (bytes.length === 0 || !isJson(contentType)) return undefined;
  const text = decode(bytes);
  if (isTooDeep(text)) {
    throw new BadRequestException(`the request body is nested deeper than ${MAX_DEPTH} levels`);
  }
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new BadRequestException(`the request body is not valid JSON: ${messageOf(error)}`);
  }
  const marked = markOutOfRange(text);
  return marked === text ? value : JSON.parse(marked);
}

function isJson(contentType: string): boolean {
  if (contentType === 'application/json') return true;
  const type = mediaTypeOf(contentType);
  if (type?.type !== 'application') return false;
  if (type.subtype !== 'json' && !type.subtype.endsWith('+json')) return false;

  const charset = type.params.get('charset') ?? 'utf-8';
  if (/^utf-?8$/i.test(charset)) return true;
  throw new UnsupportedMediaTypeException(`JSON must be sent as UTF-8, not as ${charset}`);
}

export function assertTypeLength(contentType: string): void {
  if (contentType.length > MAX_TYPE_LENGTH) {
    const reason = `Content-Type is longer than ${MAX_TYPE_LENGTH} characters`;
    throw new UnsupportedMediaTypeException(reason);
  }
}

function mediaTypeOf(contentType: string): MIMEType | undefined {
  assertTypeLength(contentType);
  try {
    return new MIMEType(contentType);
  } catch {
    return undefined;
  }
}

function decode(bytes: Buffer): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw new BadRequestException('the request body is not valid UTF-8');
  }
}

/** Reads the text, so that nothing is built for a body that is then refused. */
function isTooDeep(text: string): boolean {
  let depth = 0;
  let inString = false;
  for (let at = 0; at < text.length && depth <= MAX_DEPTH; at++) {
    const character = text[at];
    if (character === '"') inString = !inString;
    else if (inString) at += character === '\\' ? 1 : 0;
    else if (character === '[' || character === '{') depth++;
    else if (character === ']' || character === '}') depth--;
  }
  return depth > MAX_DEPTH;
}
