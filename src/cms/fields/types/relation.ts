import { isUUID } from 'class-validator';
import { accept, refuse, wrongType, type Checked } from '../checked.js';
import { EQUALITY_OPERATORS, type FieldHandler } from '../field-handler.js';

/** The most entries that one `many_to_many` field points to. */
export const MAX_LINKS = 1000;

const isId = (input: unknown): input is string => isUUID(input, 'loose');

export const readId = (input: unknown): Checked<string> =>
  isId(input) ? accept(input.toLowerCase()) : wrongType("an entry's id");

/** An id that is given twice counts once, at its first place. */
export function readIds(input: unknown): Checked<string[]> {
  const notIds = wrongType("a list of entries' ids");
  if (!Array.isArray(input)) return notIds;
  if (input.length > MAX_LINKS) return refuse('too_long', `must have at most ${MAX_LINKS} ids`);
  if (!input.every(isId)) return notIds;
  return accept([...new Set(input.map((id) => id.toLowerCase()))]);
}

/** Describes one link. Links are stored in a table of their own, not in the entry's data. */
export const relation: FieldHandler = {
  schema: { type: 'string', format: 'uuid' },
  read: readId,
  references: 'entries',
  rules: [],
  operators: EQUALITY_OPERATORS,
  readFilter: (text) => readId(text.trim()),
};
