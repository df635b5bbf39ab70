import type { ValueType } from '../../../shared/field-types.js';
import { whyUnknown } from '../../platform/validation/known-input.js';
import { TEXT_TYPES, type Json, type Rule, type RuleName } from '../content-type.model.js';
import { measurePattern } from '../patterns/patterns.js';
import { accept, refuse, type Checked } from '../values/checked.js';
import { findUnstorable } from '../values/json.js';
import { readValue } from '../values/value-types.js';

const MAX_ENUM_VALUES = 1000;

const RULES: Record<RuleName, { fits: ValueType[]; takes: string[] }> = {
  enum: { fits: [...TEXT_TYPES, 'number', 'boolean', 'date', 'datetime'], takes: ['values'] },
  min: { fits: [...TEXT_TYPES, 'number'], takes: ['min'] },
  max: { fits: [...TEXT_TYPES, 'number'], takes: ['max'] },
  range: { fits: [...TEXT_TYPES, 'number'], takes: ['min', 'max'] },
  email: { fits: TEXT_TYPES, takes: [] },
  url: { fits: TEXT_TYPES, takes: [] },
  regex: { fits: TEXT_TYPES, takes: ['pattern'] },
};

const badParams = (reason: string): Checked<never> => refuse('invalid_params', reason);

/** Checks that a rule fits a field's type and has the parameters that it needs, and no others. */
export async function readRule(
  type: ValueType,
  rule: RuleName,
  given: Record<string, unknown>,
): Promise<Checked<Rule>> {
  const { fits, takes } = RULES[rule];
  if (!fits.includes(type)) return refuse('invalid_rule', `can't apply ${rule} to a ${type} field`);
  const unknown = Object.keys(given).find((name) => !takes.includes(name));
  if (unknown !== undefined) {
    return refuse(
      'unknown_input',
      `has params.${unknown.slice(0, 100)}, which ${whyUnknown(takes)}`,
    );
  }
  const params = Object.fromEntries(takes.map((name) => [name, given[name]]));
  const unstorable = findUnstorable(params);
  if (unstorable) return unstorable;

  switch (rule) {
    case 'enum':
      return readEnum(type, params.values);
    case 'regex':
      return readRegex(params.pattern);
    default: {
      const missing = takes.find((name) => typeof params[name] !== 'number');
      if (missing) return badParams(`needs a number as params.${missing}`);
      if (Number(params.min) > Number(params.max)) return badParams('has its min above its max');
      return accept({ rule, params } as Rule);
    }
  }
}

function readEnum(type: ValueType, inputs: unknown): Checked<Rule> {
  if (!Array.isArray(inputs) || inputs.length === 0 || inputs.length > MAX_ENUM_VALUES) {
    return badParams(`needs a list of 1 to ${MAX_ENUM_VALUES} values as params.values`);
  }
  const values: Json[] = [];
  for (const input of inputs) {
    const read = readValue(type, input);
    if (read.kind === 'refused') return badParams(`has a value that ${read.reason}`);
    values.push(read.value);
  }
  return accept({ rule: 'enum', params: { values } });
}

async function readRegex(pattern: unknown): Promise<Checked<Rule>> {
  if (typeof pattern !== 'string') return badParams('needs text as params.pattern');
  const size = await measurePattern(pattern);
  return size.kind === 'refused'
    ? refuse(size.code, `has a pattern that ${size.reason}`)
    : accept({ rule: 'regex', params: { pattern } });
}
