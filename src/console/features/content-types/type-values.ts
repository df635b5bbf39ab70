import type { FieldType } from '../../../shared/field-types.js';
import type { ContentType, FieldDefinition, ValidationRule } from '../../api/types.js';
import { isSameJson } from '../../forms/versioned/edit.js';
import { fromInput, problemWith, toInput } from '../../lib/field-values.js';
import { asText } from '../../lib/format.js';

/** The builder's values mirror the definition, so the server's field errors find their inputs. */
export interface TypeValues {
  name: string;
  display_name: string;
  with_draft_publish: boolean;
  with_soft_delete: boolean;
  public_read: boolean;
  fields: FieldValues[];
}

export interface FieldValues {
  /** The name that it is saved under. Empty for a new field. */
  origin: string;
  name: string;
  field_type: FieldType;
  required: boolean;
  unique: boolean;
  indexed: boolean;
  private: boolean;
  default: string;
  relation_to: string;
  relation_type: 'belongs_to' | 'many_to_many';
  on_delete: 'cascade' | 'restrict';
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
  if (type === 'json' || type === 'relation' || type === 'media') return [];
  return ['min', 'max', 'range', 'enum', 'regex', 'email', 'url'];
}

export type Flag = 'required' | 'unique' | 'indexed' | 'private';

export function flagsFor(field: Pick<FieldValues, 'field_type' | 'relation_type'>): Flag[] {
  if (field.field_type === 'json') return ['required', 'unique', 'private'];
  if (field.field_type !== 'relation') return ['required', 'unique', 'indexed', 'private'];
  return field.relation_type === 'belongs_to' ? ['required', 'unique', 'private'] : ['private'];
}

export const takesOnDelete = (
  field: Pick<FieldDefinition, 'field_type' | 'relation_type' | 'required'>,
): boolean =>
  field.field_type === 'relation' &&
  field.relation_type === 'belongs_to' &&
  Boolean(field.required);

export const linesOf = (text: string): string[] => text.split('\n').filter((line) => line.trim());

/** What is wrong with the lines of a "One of" rule. Times have their zone, and the server reads them. */
export function problemWithLines(type: FieldType, text: string): string | undefined {
  if (type === 'datetime') return undefined;
  const line = linesOf(text).find((each) => problemWith(type, each));
  return line && `“${line.trim()}” does not fit this field. ${problemWith(type, line)}`;
}

export const toLine = (value: unknown): string =>
  typeof value === 'boolean' ? (value ? 'Yes' : 'No') : asText(value);

export const toRuleValues = ({ rule, params = {} }: ValidationRule): RuleValues => ({
  rule,
  params: {
    values: (params.values ?? []).map(toLine).join('\n'),
    min: asText(params.min),
    max: asText(params.max),
    pattern: params.pattern ?? '',
  },
});

export const toFieldValues = (field: FieldDefinition): FieldValues => ({
  origin: field.name,
  name: field.name,
  field_type: field.field_type,
  required: field.required ?? false,
  unique: field.unique ?? false,
  indexed: field.indexed ?? false,
  private: field.private ?? false,
  default: toInput(field.field_type, field.default),
  relation_to: field.relation_to ?? '',
  relation_type: field.relation_type ?? 'belongs_to',
  on_delete: field.on_delete ?? 'restrict',
  validation: (field.validation ?? []).map(toRuleValues),
});

export const newField = (field: FieldDefinition): FieldValues => ({
  ...toFieldValues(field),
  origin: '',
});

export const toTypeValues = (type: ContentType): TypeValues => ({
  name: type.name,
  display_name: type.display_name ?? '',
  with_draft_publish: type.with_draft_publish ?? false,
  with_soft_delete: type.with_soft_delete ?? false,
  public_read: type.public_read ?? false,
  fields: type.fields.map(toFieldValues),
});

export const toDefinition = (values: TypeValues, saved: ContentType | undefined): ContentType => ({
  ...values,
  display_name: values.display_name.trim(),
  fields: values.fields.map((field) => {
    const before = saved?.fields.find(({ name }) => name === field.origin);
    // A new field that takes the name of a removed private one stays private, with its values.
    if (!before) return { ...toField(field), private: field.private || undefined };
    // Text can't spell every definition that the API takes, so an untouched one goes back as it came.
    if (isSameField(field, toFieldValues(before))) return before;
    return {
      ...toField(field),
      renamed_from: before.name === field.name ? undefined : before.name,
    };
  }),
});

export const isSameField = (a: FieldValues | undefined, b: FieldValues | undefined): boolean =>
  isSameJson(a && toField(a), b && toField(b));

/** Leaves out what was entered for another type of field and is no longer on screen. */
export function toField(values: FieldValues): FieldDefinition {
  const { name, field_type, relation_to, relation_type } = values;
  const flags = Object.fromEntries(flagsFor(values).map((flag) => [flag, values[flag]]));
  const field = { name, field_type, ...flags };
  if (field_type === 'media') return field;
  if (field_type === 'relation') {
    const on_delete = takesOnDelete(values) ? values.on_delete : undefined;
    return { ...field, relation_to, relation_type, on_delete };
  }
  const rules = rulesFor(field_type).length > 0 ? values.validation : [];
  return {
    ...field,
    default: fromInput(field_type, values.default) ?? undefined,
    validation: rules.map((rule) => toRule(rule, field_type)),
  };
}

function toRule({ rule, params }: RuleValues, type: FieldType): ValidationRule {
  const all = {
    values: linesOf(params.values).map((line) =>
      type === 'datetime' ? line : fromInput(type, line),
    ),
    min: Number(params.min),
    max: Number(params.max),
    pattern: params.pattern,
  };
  return { rule, params: Object.fromEntries(RULE_PARAMS[rule].map((name) => [name, all[name]])) };
}
