/** The key of an entry's own time is that time without its `Z`. */
export const TIME_KEY_LENGTH = 23;

/** Every place of a value starts with this, and so comes before that of no value. */
const VALUE_MARK = '1';
export const NO_VALUE_PLACE = '2';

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
