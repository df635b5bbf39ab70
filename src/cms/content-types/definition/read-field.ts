import type { ValueType } from '../../../shared/field-types.js';
import type { Json } from '../../fields/field-handler.js';
import { handlerOf } from '../../fields/handlers.js';
import type { Yielder } from '../../platform/yielder.js';
import type { Field, RelationField, Rule, ValueField } from '../content-type.model.js';
import type { FieldDto } from '../content-types.dto.js';
import type { PatternMatcher } from '../patterns/patterns.js';
import { checkValue } from '../values/field-value.js';
import { hasValue } from '../values/json.js';
import type { Problems } from '../values/problems.js';
import { readRule } from './rules.js';

type Flags = Pick<Field, 'required' | 'unique' | 'indexed' | 'private'>;

/** What the fields of one definition share while they are read. */
export interface ReadContext {
  patterns: PatternMatcher;
  yielder: Yielder;
}

/** Gives a field with every default spelled out. It is of use only if no problem was added. */
export async function readField(
  input: FieldDto,
  problems: Problems,
  context: ReadContext,
): Promise<Field> {
  return handlerOf(input).references === 'entries'
    ? readRelation(input, problems)
    : readValueField(input, input.field_type as ValueType, problems, context);
}

async function readValueField(
  input: FieldDto,
  type: ValueType,
  problems: Problems,
  { patterns, yielder }: ReadContext,
): Promise<ValueField> {
  if (handlerOf(input).references) forbid(input, ['default'], type, problems);
  forbid(input, ['relation_to', 'relation_type', 'on_delete'], type, problems);

  const validation: Rule[] = [];
  const field: ValueField = { name: input.name, field_type: type, ...flagsOf(input), validation };
  for (const [at, { rule, params }] of (input.validation ?? []).entries()) {
    const read = problems.take(`validation.${at}`, await readRule(field, rule, params ?? {}));
    if (read) validation.push(read);
    await yielder.yieldIfDue();
  }
  if (isGiven(input.default)) {
    const json = problems.take('default', await checkValue(field, input.default, patterns));
    if (hasValue(json)) field.default = JSON.parse(json) as Json;
  }
  return field;
}

function readRelation(input: FieldDto, problems: Problems): RelationField {
  for (const member of ['relation_to', 'relation_type'] as const) {
    if (!input[member]) problems.add(member, 'required', 'is required for a relation');
  }
  forbid(input, ['default', 'validation'], 'relation', problems);
  if (input.relation_type === 'many_to_many') {
    forbid(input, ['required', 'unique', 'on_delete'], 'many_to_many', problems);
  } else if (input.on_delete && !input.required) {
    problems.add(
      'on_delete',
      'not_allowed',
      'needs a required relation: an optional one is unlinked',
    );
  }
  return {
    name: input.name,
    field_type: 'relation',
    ...flagsOf(input),
    relation_to: input.relation_to ?? '',
    relation_type: input.relation_type ?? 'belongs_to',
    ...(input.on_delete && { on_delete: input.on_delete }),
  };
}

function flagsOf(input: FieldDto): Flags {
  return {
    required: input.required ?? false,
    unique: input.unique ?? false,
    indexed: input.indexed ?? false,
    ...(isGiven(input.private) && { private: input.private }),
  };
}

const isGiven = (value: unknown): boolean => value !== undefined && value !== null;

/** Refuses members that would have no effect. A false flag or an empty list asks for none. */
function forbid(
  input: FieldDto,
  members: (keyof FieldDto)[],
  kind: string,
  problems: Problems,
): void {
  for (const member of members) {
    const value = input[member];
    if (Array.isArray(value) ? value.length > 0 : isGiven(value) && value !== false) {
      problems.add(member, 'not_allowed', `doesn't apply to a ${kind} field`);
    }
  }
}
