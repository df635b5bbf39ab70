import { isOutOfRange } from '../../../shared/json-numbers.js';
import { OUT_OF_RANGE, accept, refuse, wrongType, type Checked } from '../../fields/checked.js';

export const DECIMAL_MARKS = ['point', 'comma'] as const;

export type DecimalMark = (typeof DECIMAL_MARKS)[number];

const MAX_LENGTH = 400;
/** Once normalized and without their signs, `10²`, `19€90` and `50¢` would be other numbers. */
const MISLEADING = /[\p{No}¢￠]|\p{Nd}\s*\p{Sc}\s*\p{Nd}/u;

/** Digits, perhaps in groups of three or India's two, and then a fraction and an exponent. */
const spelledWith = (mark: string, separators: string): RegExp =>
  new RegExp(
    `^(?=${mark}?\\d)(\\d*|[1-9]\\d{0,2}(?:[${separators}]\\d{2,3})*[${separators}]\\d{3})` +
      `(?:${mark}(\\d+))?(e[+-]?\\d+)?$`,
    'i',
  );

const SPELLINGS: Record<DecimalMark, RegExp> = {
  point: spelledWith('\\.', ", '’"),
  comma: spelledWith(',', ". '’"),
};

/** Reads a number as people write it: `19,90`, `1 234.5`, `$12`, `(7)` or `7-`. */
export function readNumber(given: string, mark?: DecimalMark): Checked<number> {
  if (given.length > MAX_LENGTH || MISLEADING.test(given)) return wrongType('a number');
  const text = given
    .normalize('NFKC')
    .replace('−', '-')
    .replace(/\p{Sc}/u, '')
    .trim();
  const negated = /^-(.*)$|^\((.*)\)$|^(.*)-$/.exec(text);
  const digits = (negated ? negated.slice(1).join('') : text.replace(/^\+/, '')).trim();

  const readings = new Set<number>();
  for (const each of mark ? [mark] : DECIMAL_MARKS) {
    const [isMatch, whole = '', fraction = '0', exponent = ''] = SPELLINGS[each].exec(digits) ?? [];
    if (!isMatch) continue;
    const written = `${whole.replace(/\D/g, '') || '0'}.${fraction}${exponent}`;
    if (isOutOfRange(written)) return OUT_OF_RANGE;
    readings.add(negated ? 0 - Number(written) : Number(written));
  }
  const [first, second] = readings;
  if (first === undefined) return wrongType(mark ? `a number with a decimal ${mark}` : 'a number');
  if (second === undefined) return accept(first);
  const advice = `send decimal=point for ${first}, or decimal=comma for ${second}`;
  return refuse('ambiguous', `is ambiguous: ${advice}`);
}
