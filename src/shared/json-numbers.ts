/** Only a number with 16 digits before its point, or with an exponent, can be out of range. */
const MAYBE_OUT_OF_RANGE = /[:,[]\s*-?(?:\d{16}|[\d.]+e)/i;
const ESCAPE_QUOTE_OR_NUMBER = /\\.|"|-?\d[\d.e+-]*/gi;

/**
 * Whether a double would turn this number into another: a large one that loses digits, or one that
 * becomes infinite or zero. Rounding the far end of a fraction is what a double is expected to do.
 */
export function isOutOfRange(written: string): boolean {
  const value = Number(written);
  if (value !== 0 && Math.abs(value) <= Number.MAX_SAFE_INTEGER) return false;
  return significantDigits(written) !== significantDigits(String(value));
}

/**
 * Respells each such number in valid JSON so that it parses as `Infinity`. Validation, which can't
 * tell that a parsed number was rounded, then refuses it under its field's name.
 */
export function markOutOfRange(json: string): string {
  if (!MAYBE_OUT_OF_RANGE.test(json)) return json;
  let inString = false;
  return json.replace(ESCAPE_QUOTE_OR_NUMBER, (token) => {
    if (token === '"') inString = !inString;
    else if (!inString && isOutOfRange(token)) return '1e999';
    return token;
  });
}

function significantDigits(number: string): string | undefined {
  return /[1-9](?:\d*[1-9])?/.exec(number.replace(/\.|e.*/gi, ''))?.[0];
}
