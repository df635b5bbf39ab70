import { fold } from '../../platform/fold.js';
import { accept, findUnstorable, wrongType, type Checked } from '../checked.js';
import { OPERATORS, RULE_NAMES, type FieldHandler, type Json } from '../field-handler.js';
import { firstCharacters } from '../words.js';

/** Keeps a key within what PostgreSQL's B-tree takes, at four bytes each and spelt in hex. */
const MAX_KEY_LENGTH = 256;

export function readText(input: unknown): Checked<string> {
  return typeof input === 'string' ? (findUnstorable(input) ?? accept(input)) : wrongType('text');
}

export const asText = (value: Json): string => (typeof value === 'string' ? value : '');

export const textSortKey = (value: Json): string =>
  firstCharacters(fold(firstCharacters(asText(value), MAX_KEY_LENGTH)), MAX_KEY_LENGTH);

/** Reads text of a fixed format. Spaces around it mean nothing, and are dropped. */
export function readFormatted(
  input: unknown,
  expected: string,
  isValid: (text: string) => boolean,
): Checked<string> {
  if (typeof input !== 'string') return wrongType(expected);
  const trimmed = input.trim();
  return findUnstorable(trimmed) ?? (isValid(trimmed) ? accept(trimmed) : wrongType(expected));
}

export const text: FieldHandler = {
  schema: { type: 'string' },
  read: readText,
  rules: RULE_NAMES,
  operators: OPERATORS,
  readFilter: readText,
  sortKey: textSortKey,
  searchText: asText,
};

/** The base of text types with a format. A filter may look for text that breaks the format. */
export const formattedText: FieldHandler = {
  ...text,
  blankIsNull: true,
  readFilter: (given) => readText(given.trim()),
};
