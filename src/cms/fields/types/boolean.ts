import { accept, wrongType, type Checked } from '../checked.js';
import { EQUALITY_OPERATORS, type FieldHandler } from '../field-handler.js';

const NOT_BOOLEAN = wrongType('true or false');

export function parseBoolean(text: string): Checked<boolean> {
  const word = text.trim().toLowerCase();
  return word === 'true' || word === 'false' ? accept(word === 'true') : NOT_BOOLEAN;
}

export const boolean: FieldHandler = {
  schema: { type: 'boolean' },
  read: (input) => (typeof input === 'boolean' ? accept(input) : NOT_BOOLEAN),
  rules: ['enum'],
  operators: EQUALITY_OPERATORS,
  readFilter: parseBoolean,
  sortKey: (value) => (value === true ? '1' : '0'),
};
