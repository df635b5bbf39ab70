import type { Json, Rule, RuleName, ValueType } from '../content-type.model.js';
import { accept, refuse, type Checked } from '../values/checked.js';
import { findUnstorable } from '../values/json.js';
import { compilePattern } from '../values/patterns.js';
import { readValue } from '../values/value-types.js';

const MAX_ENUM_VALUES = 1000;
const TEXTS: ValueType[] = ['text', 'rich_text', 'email', 'url', 'uid'];

const RULES: Record<RuleName, { fits: ValueType[]; takes: string[] }> = {
  enum: { fits: [...TEXTS, 'number', 'boolean', 'date', 'datetime'], takes: ['values'] },
  min: { fits: [...TEXTS, 'number'], takes: ['min'] },
  max: { fits: [...TEXTS, 'number'], takes: ['max'] },
  range: { fits: [...TEXTS, 'number'], takes: ['min', 'max'] },
  email: { fits: TEXTS, takes: [] },
  url: { fits: TEXTS, takes: [] },
  regex: { fits: TEXTS, takes: ['pattern'] },
};

const badParams = (reason: string): Checked<never> => refuse('invalid_params', reason);

/** Checks that a rule fits a field's type and has the parameters that it needs. */
export function readRule(
  type: ValueType,
  rule: RuleName,
  params: Record<string, unknown>,
): Checked<Rule> {
  const { fits, takes } = RULES[rule];
  if (!fits.includes(type)) return refuse('invalid_rule', `can't apply ${rule} to a ${type} field`);
  if (Object.keys(params).some((name) => !takes.includes(name))) {
    return badParams(`takes ${takes.length > 0 ? `only ${takes.join(' and ')}` : 'no params'}`);
  }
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

function readRegex(pattern: unknown): Checked<Rule> {
  if (typeof pattern !== 'string') return badParams('needs text as params.pattern');
  const program = compilePattern(pattern);
  return program.kind === 'refused'
    ? refuse(program.code, `has a pattern that ${program.reason}`)
    : accept({ rule: 'regex', params: { pattern } });
}
