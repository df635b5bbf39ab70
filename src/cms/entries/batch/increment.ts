import { isOutOfRange } from '../../../shared/json-numbers.js';
import { findField, type ContentType } from '../../content-types/content-type.model.js';
import { hasValue } from '../../content-types/values/json.js';
import { Problems } from '../../content-types/values/problems.js';
import { handlerOf } from '../../fields/handlers.js';
import type { Entry } from '../entry.model.js';
import { unknownField, type Data } from '../input/entry-input.js';
import { splitMembers } from '../json/members.js';
import { dataIn } from '../locales/fallback.js';

/** The stored numbers plus these amounts, or the 422. A field with no value counts as 0. */
export function incremented(type: ContentType, entry: Entry, amounts: Data): Data {
  const stored = splitMembers(dataIn(type, entry));
  const problems = new Problems();
  const sums = new Map<string, number>();
  for (const [name, given] of Object.entries(amounts)) {
    const field = findField(type, name);
    if (!field) {
      problems.take(name, unknownField(type));
    } else if (!handlerOf(field).canIncrement) {
      problems.add(name, 'invalid_type', "can't be incremented: it is not a number field");
    } else {
      const amount = problems.take(name, handlerOf(field).read(given));
      const json = stored.get(name);
      if (typeof amount === 'number')
        sums.set(name, add(hasValue(json) ? Number(json) : 0, amount));
    }
  }
  problems.throwIfAny();
  return Object.fromEntries(sums);
}

/**
 * Adds the numbers as they are written, so that 0.3 less 0.1 three times is 0 and meets `min: 0`.
 * A sum that a double would change is infinite, which validation refuses.
 */
export function add(a: number, b: number): number {
  const terms = [a, b].map(toDecimal);
  const least = Math.min(...terms.map(({ exponent }) => exponent));
  const scaled = terms.map(({ digits, exponent }) => digits * 10n ** BigInt(exponent - least));
  const sum = `${scaled.reduce((x, y) => x + y)}e${least}`;
  return isOutOfRange(sum) ? Infinity : Number(sum);
}

function toDecimal(value: number): { digits: bigint; exponent: number } {
  const [mantissa = '', power] = value.toExponential().split('e');
  const [whole = '', fraction = ''] = mantissa.split('.');
  return { digits: BigInt(whole + fraction), exponent: Number(power) - fraction.length };
}
