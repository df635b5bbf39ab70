import { accept, wrongType, type Checked } from '../checked.js';
import type { FieldHandler } from '../field-handler.js';
import { number } from './number.js';

const NOT_WHOLE = wrongType(`a whole number within ±${Number.MAX_SAFE_INTEGER}`);

const readInteger = (input: unknown): Checked<number> =>
  Number.isSafeInteger(input) ? accept(input as number) : NOT_WHOLE;

/** Filters are those of a number, so `lt=2.5` works. */
export const integer: FieldHandler = {
  ...number,
  schema: { type: 'integer', format: 'int64' },
  read: readInteger,
};
