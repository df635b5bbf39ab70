import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { readId } from './ids.js';

const FORMAT = '1:';
const MAX_LENGTH = 64;

/** A cursor names the last entry of its page, and works after that entry is gone. */
export function encodeCursor(entryId: string): string {
  return Buffer.from(FORMAT + entryId).toString('base64url');
}

export function decodeCursor(cursor: string): string {
  const decoded = Buffer.from(cursor.slice(0, MAX_LENGTH), 'base64url').toString();
  const id = readId(decoded.slice(FORMAT.length));
  if (id.kind === 'accepted' && encodeCursor(id.value) === cursor) return id.value;
  throw ValidationFailed.of('cursor', 'invalid_value', 'cursor must be the next_cursor of a page');
}
