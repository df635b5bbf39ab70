import { isUUID } from 'class-validator';
import { accept, refuse, type Checked } from '../../content-types/values/checked.js';
import { MAX_LINKS } from '../entry.model.js';

const isId = (given: unknown): given is string => isUUID(given, 'loose');

export function readId(given: unknown): Checked<string> {
  return isId(given)
    ? accept(given.toLowerCase())
    : refuse('invalid_type', "must be an entry's id");
}

/** An id that is given twice counts once, at its first place. */
export function readIds(given: unknown): Checked<string[]> {
  if (!Array.isArray(given) || !given.every(isId)) {
    return refuse('invalid_type', "must be a list of entries' ids");
  }
  if (given.length > MAX_LINKS) return refuse('too_long', `must have at most ${MAX_LINKS} ids`);
  return accept([...new Set(given.map((id) => id.toLowerCase()))]);
}
