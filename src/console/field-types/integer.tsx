import type { FieldType } from './field-type.js';
import { number } from './number.js';

export const integer: FieldType = {
  ...number,
  label: 'Whole number',
  parse: (text) => {
    const value = number.parse(text);
    if (!Number.isInteger(value)) throw new Error('Enter a whole number.');
    return value;
  },
};
