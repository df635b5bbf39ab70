/** A number with 16 digits or an exponent: only such a one can lose precision in a double. */
const MAYBE_INEXACT = /(?:^|[:,[])\s*-?(?:[\d.]{16}|[\d.]+[eE])/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const NUMBER_PARTS = /^(-?)(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/;
const LONE_SURROGATE = /\p{Surrogate}/u;

/** Made once, since joining texts is most of the work, and most strings are short. */
const STRING_OPENINGS = Array.from({ length: 256 }, (_, length) => stringOpening(length));
const FEW_NAMES = 16;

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
  // The parsed value says which places hold numbers, and the quoted copy says which numbers.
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
      text += STRING_OPENINGS[value.length] ?? stringOpening(value.length);
      text += value;
    } else if (typeof value !== 'object' || value === null) {
      text += `=${String(value)}`;
    } else if (Array.isArray(value)) {
      text += `[${value.length}`;
      for (const item of value) pending.push(item);
    } else if ('toJSON' in value && typeof value.toJSON === 'function') {
      text += '~';
      pending.push(Reflect.apply(value.toJSON, value, []));
    } else {
      const names = sortedNames(value);
      text += `{${names.length}`;
      for (const name of names) pending.push((value as Record<string, unknown>)[name], name);
    }
  }
  // As UTF-8, all lone surrogates would be the same character. The search also makes V8 join the
  // text's pieces, which take several times its size.
  return LONE_SURROGATE.test(text) ? `!${JSON.stringify(text)}` : text;
}

function stringOpening(length: number): string {
  return `"${length}:`;
}

/** `sort()` allocates a kilobyte however short the list is, so a few are sorted by insertion. */
function sortedNames(value: object): string[] {
  const names = Object.keys(value);
  if (names.length > FEW_NAMES) return names.sort();
  for (const [index, name] of names.entries()) {
    let place = index;
    for (; place > 0 && name < (names[place - 1] as string); place--) {
      names[place] = names[place - 1] as string;
    }
    names[place] = name;
  }
  return names;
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
