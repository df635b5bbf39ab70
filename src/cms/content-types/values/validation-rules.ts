import { refuse, type Refused } from '../../fields/checked.js';
import type { Json } from '../../fields/field-handler.js';
import { FIELD_HANDLERS } from '../../fields/handlers.js';
import type { Rule } from '../content-type.model.js';
import type { PatternMatcher } from '../patterns/patterns.js';

/** The refusal by the first of a field's validation rules that the value breaks. */
export async function checkRules(
  rules: Rule[],
  value: Json,
  patterns: PatternMatcher,
): Promise<Refused | undefined> {
  for (const rule of rules) {
    const refused = await checkRule(rule, value, patterns);
    if (refused) return refused;
  }
  return undefined;
}

function checkRule(
  { rule, params }: Rule,
  value: Json,
  patterns: PatternMatcher,
): Refused | undefined | Promise<Refused | undefined> {
  switch (rule) {
    case 'enum':
      return params.values.includes(value) ? undefined : refuse(rule, oneOf(params.values));
    case 'min':
    case 'max':
    case 'range':
      return checkBounds(rule, params, value);
    case 'email':
    case 'url': {
      const read = FIELD_HANDLERS[rule].read(value);
      if (read.kind === 'refused') return refuse(rule, read.reason);
      // A text field keeps what it is given.
      return read.value === value ? undefined : refuse(rule, 'must have no spaces around it');
    }
    case 'regex':
      return patterns.check(params.pattern, value as string);
  }
}

function oneOf(values: Json[]): string {
  const list = values.map((value) => JSON.stringify(value)).join(', ');
  return `must be one of ${list.length > 300 ? `the ${values.length} values in its rule` : list}`;
}

/** Bounds hold a number's value, and a text's length in characters. */
function checkBounds(
  code: string,
  { min = -Infinity, max = Infinity }: { min?: number; max?: number },
  value: Json,
): Refused | undefined {
  const [size, unit] =
    typeof value === 'string' ? [countCharacters(value), ' characters long'] : [Number(value), ''];
  if (size < min) return refuse(code, `must be at least ${min}${unit}`);
  if (size > max) return refuse(code, `must be at most ${max}${unit}`);
  return undefined;
}

function countCharacters(text: string): number {
  let count = 0;
  for (let at = 0; at < text.length; at += (text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1) count++;
  return count;
}
