import { isOutOfRange } from '../../../shared/json-numbers.js';
import { OUT_OF_RANGE, accept, findUnstorable, wrongType, type Checked } from '../checked.js';
import { ORDER_OPERATORS, type FieldHandler } from '../field-handler.js';

const DECIMAL = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;

export const number: FieldHandler = {
  schema: { type: 'number', format: 'double' },
  read: (input) =>
    typeof input === 'number' ? (findUnstorable(input) ?? accept(input)) : wrongType('a number'),
  canIncrement: true,
  rules: ['enum', 'min', 'max', 'range'],
  operators: ORDER_OPERATORS,
  readFilter: parseNumber,
  sortKey: (value) => (typeof value === 'number' ? numberKey(value) : ''),
};

/** Also takes `+1` and `.5`. A space after the `e` is a `+` that the query didn't escape. */
function parseNumber(given: string): Checked<number> {
  const text = given
    .trim()
    .replace(/^\+|(?<=e) /i, '')
    .replace(/(?<=^-?)\./, '0.');
  if (!DECIMAL.test(text)) return wrongType('a number');
  return isOutOfRange(text) ? OUT_OF_RANGE : accept(Number(text));
}

/** The bits of a double sort as it does once a negative's are all flipped, and a positive's sign. */
function numberKey(value: number): string {
  const bytes = Buffer.allocUnsafe(8);
  bytes.writeDoubleBE(Math.abs(value));
  bytes.writeUInt8(bytes.readUInt8() | 0x80);
  if (value < 0) bytes.forEach((byte, at) => (bytes[at] = ~byte));
  return bytes.toString('hex');
}
