import { accept, refuse, findUnstorable, type Checked } from '../../fields/checked.js';
import type { FieldHandler, Json, RuleName } from '../../fields/field-handler.js';
import { handlerOf } from '../../fields/handlers.js';
import { whyUnknown } from '../../platform/validation/known-input.js';
import type { Rule, ValueField } from '../content-type.model.js';
import { measurePattern } from '../patterns/patterns.js';

const MAX_ENUM_VALUES = 1000;

const PARAMS: Record<RuleName, string[]> = {
  enum: ['values'],
  min: ['min'],
  max: ['max'],
  range: ['min', 'max'],
  email: [],
  url: [],
  regex: ['pattern'],
};

const badParams = (reason: string): Checked<never> => refuse('invalid_params', reason);

/** Checks that a rule fits a field's type and has the parameters that it needs, and no others. */
export async function readRule(
  field: ValueField,
  rule: RuleName,
  given: Record<string, unknown>,
): Promise<Checked<Rule>> {
  const handler = handlerOf(field);
  if (!handler.rules.includes(rule)) {
    return refuse('invalid_rule', `can't apply ${rule} to a ${field.field_type} field`);
  }
  const takes = PARAMS[rule];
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
      return readEnum(handler, params.values);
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

function readEnum(handler: FieldHandler, inputs: unknown): Checked<Rule> {
  if (!Array.isArray(inputs) || inputs.length === 0 || inputs.length > MAX_ENUM_VALUES) {
    return badParams(`needs a list of 1 to ${MAX_ENUM_VALUES} values as params.values`);
  }
  const values: Json[] = [];
  for (const input of inputs) {
    const read = handler.read(input);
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
