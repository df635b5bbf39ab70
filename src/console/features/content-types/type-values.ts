import type { FieldType } from '../../../shared/field-types.js';
import type { ContentType, FieldDefinition, ValidationRule } from '../../api/types.js';
import { fromInput, toInput } from '../../lib/field-values.js';
import { asText } from '../../lib/format.js';

/** The builder's values mirror the definition, so the server's field errors find their inputs. */
export interface TypeValues {
  name: string;
  display_name: string;
  with_draft_publish: boolean;
  with_soft_delete: boolean;
  fields: FieldValues[];
}

export interface FieldValues {
  name: string;
  field_type: FieldType;
  required: boolean;
  unique: boolean;
  indexed: boolean;
  default: string;
  relation_to: string;
  relation_type: 'belongs_to' | 'many_to_many';
  validation: RuleValues[];
}

export type RuleName = ValidationRule['rule'];
export type ParamName = 'values' | 'min' | 'max' | 'pattern';

export interface RuleValues {
  rule: RuleName;
  params: Record<ParamName, string>;
}

export const RULE_PARAMS: Record<RuleName, readonly ParamName[]> = {
  enum: ['values'],
  min: ['min'],
  max: ['max'],
  range: ['min', 'max'],
  regex: ['pattern'],
  email: [],
  url: [],
};

/** The rules that mean something for a type of field. */
export function rulesFor(type: FieldType): RuleName[] {
  if (type === 'number') return ['min', 'max', 'range', 'enum'];
  if (type === 'boolean' || type === 'date' || type === 'datetime') return ['enum'];
  if (type === 'json' || type === 'relation') return [];
  return ['min', 'max', 'range', 'enum', 'regex', 'email', 'url'];
}

export type Flag = 'required' | 'unique' | 'indexed';

export function flagsFor(field: Pick<FieldValues, 'field_type' | 'relation_type'>): Flag[] {
  if (field.field_type === 'json') return ['required', 'unique'];
  if (field.field_type !== 'relation') return ['required', 'unique', 'indexed'];
  return field.relation_type === 'belongs_to' ? ['required', 'unique'] : [];
}

export const toRuleValues = ({ rule, params = {} }: ValidationRule): RuleValues => ({
  rule,
  params: {
    values: (params.values ?? []).map(asText).join('\n'),
    min: asText(params.min),
    max: asText(params.max),
    pattern: params.pattern ?? '',
  },
});

export const toFieldValues = (field: FieldDefinition): FieldValues => ({
  name: field.name,
  field_type: field.field_type,
  required: field.required ?? false,
  unique: field.unique ?? false,
  indexed: field.indexed ?? false,
  default: toInput(field.field_type, field.default),
  relation_to: field.relation_to ?? '',
  relation_type: field.relation_type ?? 'belongs_to',
  validation: (field.validation ?? []).map(toRuleValues),
});

export const toTypeValues = (type: ContentType): TypeValues => ({
  name: type.name,
  display_name: type.display_name ?? '',
  with_draft_publish: type.with_draft_publish ?? false,
  with_soft_delete: type.with_soft_delete ?? false,
  fields: type.fields.map(toFieldValues),
});

export const toDefinition = (values: TypeValues): ContentType => ({
  ...values,
  display_name: values.display_name || undefined,
  fields: values.fields.map(toField),
});

/** Leaves out what was entered for another type of field and is no longer on screen. */
function toField(values: FieldValues): FieldDefinition {
  const { name, field_type, relation_to, relation_type } = values;
  const flags = Object.fromEntries(flagsFor(values).map((flag) => [flag, values[flag]]));
  if (field_type === 'relation') return { name, field_type, ...flags, relation_to, relation_type };
  const rules = rulesFor(field_type).length > 0 ? values.validation : [];
  return {
    name,
    field_type,
    ...flags,
    default: fromInput(field_type, values.default) ?? undefined,
    validation: rules.map((rule) => toRule(rule, field_type)),
  };
}

function toRule({ rule, params }: RuleValues, type: FieldType): ValidationRule {
  const all = {
    values: params.values
      .split('\n')
      .filter(Boolean)
      .map((line) => (type === 'datetime' ? line : fromInput(type, line))),
    min: Number(params.min),
    max: Number(params.max),
    pattern: params.pattern,
  };
  return { rule, params: Object.fromEntries(RULE_PARAMS[rule].map((name) => [name, all[name]])) };
}
