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
  const notIds = refuse('invalid_type', "must be a list of entries' ids");
  if (!Array.isArray(given)) return notIds;
  if (given.length > MAX_LINKS) return refuse('too_long', `must have at most ${MAX_LINKS} ids`);
  if (!given.every(isId)) return notIds;
  return accept([...new Set(given.map((id) => id.toLowerCase()))]);
}
