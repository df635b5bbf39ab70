/** A number with 16 digits or an exponent: only such a one can lose precision in a double. */
const MAYBE_INEXACT = /(?:^|[:,[])\s*-?(?:[\d.]{16}|[\d.]+[eE])/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const NUMBER_PARTS = /^(-?)(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/;

/**
 * One text for all JSON documents that mean the same, and for no other; undefined if it isn't JSON.
 * Stored fingerprints are digests of this text, so it must never change.
 */
export function canonicalJson(json: string): string | undefined {
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch {
    return undefined;
  }
  const exact = MAYBE_INEXACT.test(json) ? quoteInexactNumbers(json) : json;
  // The parsed value says which places hold numbers, and the quoted twin says which numbers.
  return canonicalValue(exact === json ? [value] : [value, JSON.parse(exact)]);
}

/**
 * The same for parsed values. Lengths stand in for quotes and brackets, so nothing needs escaping,
 * and there is no recursion for a deep body to overflow. Undefined beyond `maxLength`, which also
 * ends the walk of a value that holds itself.
 */
export function canonicalValue(values: unknown[], maxLength = Infinity): string | undefined {
  const pending = [...values];
  let text = '';
  while (pending.length > 0) {
    if (text.length > maxLength) return undefined;
    const value = pending.pop();
    if (typeof value === 'string') {
      text += `"${value.length}:${value}`;
    } else if (typeof value !== 'object' || value === null) {
      text += `=${String(value)}`;
    } else if (Array.isArray(value)) {
      text += `[${value.length}`;
      for (const item of value) pending.push(item);
    } else if ('toJSON' in value && typeof value.toJSON === 'function') {
      text += '~';
      pending.push(Reflect.apply(value.toJSON, value, []));
    } else {
      const names = Object.keys(value).sort();
      text += `{${names.length}`;
      for (const name of names) pending.push((value as Record<string, unknown>)[name], name);
    }
  }
  // As UTF-8, all lone surrogates would be the same character.
  return text.isWellFormed() ? text : `!${JSON.stringify(text)}`;
}

function quoteInexactNumbers(json: string): string {
  return json.replace(STRING_OR_NUMBER, (token) => {
    if (token.startsWith('"')) return token;
    const exact = exactDecimal(token);
    return exact === exactDecimal(String(Number(token))) ? token : `"${exact}"`;
  });
}

/** One spelling for each decimal number: `1.50e2` and `150` are both `15e1`. */
function exactDecimal(number: string): string {
  const parts = NUMBER_PARTS.exec(number);
  if (!parts) return number;
  const [, sign = '', whole = '', fraction = '', exponent = '0'] = parts;
  const digits = (whole + fraction).replace(/^0+/, '');
  const significant = /^\d*[1-9]/.exec(digits)?.[0];
  if (significant === undefined) return '0';
  const shift = digits.length - significant.length - fraction.length;
  return `${sign}${significant}e${String(BigInt(exponent) + BigInt(shift))}`;
}
