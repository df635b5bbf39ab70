import type { FieldType, ValueType } from '../../../shared/field-types.js';
import type { Json } from '../../fields/field-handler.js';
import { handlerOf } from '../../fields/handlers.js';
import { readText } from '../../fields/types/text.js';
import type { Yielder } from '../../platform/yielder.js';
import { isNested } from '../content-type.model.js';
import type { Field, FieldBase, InverseField } from '../content-type.model.js';
import type { RelationField, Rule, ValueField } from '../content-type.model.js';
import type { FieldDto } from '../content-types.dto.js';
import { hasValue } from '../values/json.js';
import type { Problems } from '../values/problems.js';
import type { ValueChecker } from '../values/value-checker.js';
import { readRule } from './rules.js';

type Property = keyof FieldDto;

/** The properties that belong to one field type, and to no other. */
const OWN_PROPERTIES: Partial<Record<FieldType, Property[]>> = {
  relation: ['relation_to', 'relation_type', 'on_delete', 'via'],
  component: ['component'],
  blocks: ['components'],
  rich_text: ['format'],
  media: ['accept'],
  uid: ['from'],
};

const NOT_IN_COMPONENTS: Property[] = [
  'unique',
  'indexed',
  'localized',
  'from',
  'on_delete',
  'via',
];

/** What the fields of one definition share while they are read. */
export interface ReadContext {
  isOfComponent: boolean;
  checker: ValueChecker;
  yielder: Yielder;
}

/** Gives a field with every default spelled out. It is of use only if no problem was added. */
export async function readField(
  input: FieldDto,
  problems: Problems,
  context: ReadContext,
): Promise<Field> {
  for (const [type, properties] of Object.entries(OWN_PROPERTIES)) {
    if (type !== input.field_type) forbid(input, properties, `a ${input.field_type}`, problems);
  }
  if (context.isOfComponent) forbid(input, NOT_IN_COMPONENTS, "a component's", problems);
  const base = readBase(input, problems);
  return input.field_type === 'relation'
    ? readRelation(input, base, problems)
    : readValueField(input, input.field_type, base, problems, context);
}

function readBase(input: FieldDto, problems: Problems): Omit<FieldBase, 'name'> {
  const [label, help] = (['label', 'help'] as const).map((property) =>
    problems.take(property, readText(input[property]?.trim() ?? '')),
  );
  return {
    required: input.required ?? false,
    unique: input.unique ?? false,
    indexed: input.indexed ?? false,
    ...(isGiven(input.private) && { private: input.private }),
    ...(isGiven(input.localized) && { localized: input.localized }),
    ...(input.id && { id: input.id }),
    ...(label && { label }),
    ...(help && { help }),
  };
}

async function readValueField(
  input: FieldDto,
  type: ValueType,
  base: Omit<FieldBase, 'name'>,
  problems: Problems,
  { checker, yielder }: ReadContext,
): Promise<ValueField> {
  const validation: Rule[] = [];
  const field: ValueField = {
    name: input.name,
    field_type: type,
    ...base,
    validation,
    ...(input.multiple && { multiple: true }),
    ...(input.from && { from: input.from }),
    // A null is kept as undefined, which tells it from a format that is left out.
    ...(input.format !== undefined && { format: input.format ?? undefined }),
    ...(input.accept?.length && { accept: [...new Set(input.accept.map(toMediaRange))] }),
    ...(input.component && { component: input.component }),
    ...(input.components?.length && { components: [...new Set(input.components)] }),
  };
  checkKind(input, field, problems);

  for (const [at, { rule, params }] of (input.validation ?? []).entries()) {
    const read = problems.take(`validation.${at}`, await readRule(field, rule, params ?? {}));
    if (read) validation.push(read);
    await yielder.yieldIfDue();
  }
  if (isGiven(input.default) && !isNested(field)) {
    const json = problems.take('default', await checker.check(field, input.default));
    if (hasValue(json)) field.default = JSON.parse(json) as Json;
  }
  return field;
}

function checkKind(input: FieldDto, field: ValueField, problems: Problems): void {
  const { field_type: type } = field;
  const kind = `a ${type}`;
  if (handlerOf(field).references || isNested(field)) forbid(input, ['default'], kind, problems);
  if (isNested(field)) forbid(input, ['unique', 'indexed'], kind, problems);
  else if (field.multiple) forbid(input, ['unique', 'indexed', 'from'], 'a multiple', problems);
  if (field.from) forbid(input, ['default'], 'a generated', problems);
  if (type === 'json' || type === 'blocks') forbid(input, ['multiple'], kind, problems);
  if (type === 'component' && !field.component) {
    problems.add('component', 'required', "is required: give a component's name");
  }
  if (type === 'blocks' && !field.components) {
    problems.add('components', 'required', 'is required: list the names of its components');
  }
}

function toMediaRange(given: string): string {
  const range = given.toLowerCase();
  return range.includes('/') ? range : `${range}/*`;
}

function readRelation(
  input: FieldDto,
  base: Omit<FieldBase, 'name'>,
  problems: Problems,
): RelationField | InverseField {
  for (const property of ['relation_to', 'relation_type'] as const) {
    if (!input[property]) problems.add(property, 'required', 'is required for a relation');
  }
  forbid(input, ['default', 'validation', 'multiple'], 'a relation', problems);
  const relation_type = input.relation_type ?? 'belongs_to';
  const kind = `a ${relation_type}`;
  const field = {
    name: input.name,
    field_type: 'relation' as const,
    ...base,
    relation_to: input.relation_to ?? '',
  };
  if (relation_type === 'has_many' || relation_type === 'has_one') {
    forbid(input, ['required', 'unique', 'indexed', 'localized', 'on_delete'], kind, problems);
    if (!input.via) {
      problems.add('via', 'required', `is required: name the relation that points back here`);
    }
    return { ...field, relation_type, via: input.via ?? '' };
  }
  forbid(input, ['via'], kind, problems);
  if (relation_type === 'many_to_many') {
    forbid(input, ['required', 'unique', 'on_delete'], kind, problems);
  } else if (input.on_delete && !input.required) {
    const reason = 'needs a required relation: an optional one is unlinked';
    problems.add('on_delete', 'not_allowed', reason);
  }
  return { ...field, relation_type, ...(input.on_delete && { on_delete: input.on_delete }) };
}

const isGiven = (value: unknown): boolean => value !== undefined && value !== null;

/** Refuses properties that would have no effect. A false flag or an empty list asks for none. */
function forbid(input: FieldDto, properties: Property[], kind: string, problems: Problems): void {
  for (const property of properties) {
    const value = input[property];
    if (Array.isArray(value) ? value.length > 0 : isGiven(value) && value !== false) {
      problems.add(property, 'not_allowed', `doesn't apply to ${kind} field`);
    }
  }
}
