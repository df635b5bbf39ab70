import { readId } from '../../fields/types/relation.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { isStorable } from '../../platform/validation/storable-text.js';
import type { Position } from '../search/query.model.js';

/** An id, in the order of the newest first. */
const PLAIN_FORMAT = '1:';
/** JSON: `[sort, keys, id]`. */
const SORTED_FORMAT = '2:';

/** Where the last entry of a page stands. It works after that entry is gone. */
export interface Cursor extends Position {
  /** As `sort` is written. With none, a key is a search's rank, and no key means newest first. */
  sort: string[];
}

export const badCursor = (reason = 'must be the next_cursor of a page'): ValidationFailed =>
  ValidationFailed.of('cursor', 'invalid_value', `cursor ${reason}`);

export function encodeCursor({ sort, keys, id }: Cursor): string {
  const isPlain = sort.length === 0 && keys.length === 0;
  const text = isPlain ? PLAIN_FORMAT + id : SORTED_FORMAT + JSON.stringify([sort, keys, id]);
  return Buffer.from(text).toString('base64url');
}

export function decodeCursor(given: string): Cursor {
  const text = Buffer.from(given, 'base64url').toString();
  const rest = text.slice(PLAIN_FORMAT.length);
  const [sort, keys, written] = text.startsWith(PLAIN_FORMAT) ? [[], [], rest] : parseList(rest);
  const id = readId(written);
  if (id.kind === 'accepted' && isListOf(sort, isText) && isListOf(keys, isKey)) {
    const cursor = { sort, keys, id: id.value };
    if (encodeCursor(cursor) === given) return cursor;
  }
  throw badCursor();
}

function parseList(json: string): unknown[] {
  try {
    const parsed: unknown = JSON.parse(json);
    return Array.isArray(parsed) ? parsed : [];
  } catch {
    return [];
  }
}

const isText = (value: unknown): value is string => typeof value === 'string' && isStorable(value);
const isKey = (value: unknown): value is string | null => value === null || isText(value);

function isListOf<T>(value: unknown, isItem: (item: unknown) => item is T): value is T[] {
  return Array.isArray(value) && value.every(isItem);
}
