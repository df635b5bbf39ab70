import type { ValueType } from '../../../shared/field-types.js';
import type { Json } from '../../content-types/content-type.model.js';
import { firstCharacters, fold } from './words.js';

/** Keeps a key within what PostgreSQL's B-tree takes, at four bytes each and spelt in hex. */
const MAX_KEY_LENGTH = 256;

/** The key of an entry's own time is that time without its `Z`. */
export const TIME_KEY_LENGTH = 23;

/** Every place of a value starts with this, and so comes before that of no value. */
const VALUE_MARK = '1';
export const NO_VALUE_PLACE = '2';

/** Text whose bytes sort as the values do, on either database. */
export function sortKeyOf(type: ValueType, value: Json): string {
  if (typeof value === 'number') return numberKey(value);
  if (typeof value === 'boolean') return value ? '1' : '0';
  if (typeof value !== 'string') return '';
  // Fractions differ in length, and `Z` would sort after a further digit.
  if (type === 'datetime') return firstCharacters(value, MAX_KEY_LENGTH).replace(/Z$/, '');
  return firstCharacters(fold(firstCharacters(value, MAX_KEY_LENGTH)), MAX_KEY_LENGTH);
}

/** The bits of a double sort as it does once a negative's are all flipped, and a positive's sign. */
function numberKey(value: number): string {
  const bytes = Buffer.allocUnsafe(8);
  bytes.writeDoubleBE(Math.abs(value));
  bytes.writeUInt8(bytes.readUInt8() | 0x80);
  return (value < 0 ? flipped(bytes) : bytes).toString('hex');
}

/**
 * Where a key stands in one direction. Both directions are stored to be read forwards, since either
 * has entries with no value last and ties by rising id.
 */
export function placeOf(key: string | null, descending: boolean): string {
  if (key === null) return NO_VALUE_PLACE;
  // The `z` puts a key after the longer ones that start with it.
  return VALUE_MARK + (descending ? `${flipped(Buffer.from(key)).toString('hex')}z` : key);
}

function flipped(bytes: Buffer): Buffer {
  bytes.forEach((byte, at) => (bytes[at] = ~byte));
  return bytes;
}
