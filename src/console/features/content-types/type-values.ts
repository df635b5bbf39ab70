import type { ContentType, FieldDefinition, ValidationRule } from '../../api/types.js';
import { inputProblem, type FieldType, type Flag } from '../../field-types/field-type.js';
import { FIELD_TYPES, toText, toValue } from '../../field-types/index.js';
import { number } from '../../field-types/number.js';
import { asText } from '../../lib/format.js';
import { isSameJson } from '../../lib/json.js';

/** The builder's values mirror the definition, so the server's field errors find their inputs. */
export interface TypeValues {
  name: string;
  display_name: string;
  with_draft_publish: boolean;
  with_soft_delete: boolean;
  public_read: boolean;
  single: boolean;
  preview_url: string;
  fields: FieldValues[];
}

/** It also holds the inputs of every type's `settings`, so that a change of type finds them filled. */
export interface FieldValues extends Record<Flag, boolean> {
  /** The name that it is saved under. Empty for a new field. */
  origin: string;
  name: string;
  field_type: FieldDefinition['field_type'];
  inComponent: boolean;
  label: string;
  help: string;
  default: string;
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

export const asEntered = (field: FieldValues): FieldDefinition => ({ ...field, validation: [] });

export function flagsFor(field: FieldValues): readonly Flag[] {
  const flags = FIELD_TYPES[field.field_type].flags(asEntered(field));
  const isList = field.multiple && flags.includes('multiple');
  const barred: Flag[] = [
    ...(field.inComponent || isList ? (['unique', 'indexed'] as const) : []),
    ...(field.inComponent ? (['localized'] as const) : []),
  ];
  return flags.filter((flag) => !barred.includes(flag));
}

/** The field as far as it decides what its default value looks like. */
export const forDefault = (field: FieldValues): FieldDefinition => ({
  name: field.name,
  field_type: field.field_type,
  multiple: field.multiple && flagsFor(field).includes('multiple'),
});

const linesOf = (text: string): string[] => text.split('\n').filter((line) => line.trim());

/** What is wrong with the lines of a "One of" rule. */
export function problemWithLines(type: FieldType, text: string): string | undefined {
  const problemWith = inputProblem({ parse: type.parseChoice ?? type.parse });
  const line = linesOf(text).find(problemWith);
  return line && `“${line.trim()}” does not fit this field. ${problemWith(line)}`;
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

export const toFieldValues = (field: FieldDefinition, inComponent: boolean): FieldValues => ({
  ...Object.values(FIELD_TYPES).reduce(
    (all, { settings }) => ({ ...all, ...settings?.initial(field) }),
    {},
  ),
  inComponent,
  label: field.label ?? '',
  help: field.help ?? '',
  origin: field.name,
  name: field.name,
  field_type: field.field_type,
  required: field.required ?? false,
  unique: field.unique ?? false,
  indexed: field.indexed ?? false,
  private: field.private ?? false,
  default: toText(field, field.default),
  multiple: field.multiple ?? false,
  localized: field.localized ?? false,
  validation: (field.validation ?? []).map(toRuleValues),
});

export const newField = (field: FieldDefinition, inComponent: boolean): FieldValues => ({
  ...toFieldValues(field, inComponent),
  origin: '',
});

export const toTypeValues = (type: ContentType, isComponent: boolean): TypeValues => ({
  name: type.name,
  display_name: type.display_name ?? '',
  with_draft_publish: type.with_draft_publish ?? false,
  with_soft_delete: type.with_soft_delete ?? false,
  public_read: type.public_read ?? false,
  single: type.single ?? false,
  preview_url: type.preview_url ?? '',
  fields: type.fields.map((field) => toFieldValues(field, isComponent)),
});

export const toDefinition = (values: TypeValues, saved: ContentType | undefined): ContentType => ({
  ...values,
  display_name: values.display_name.trim(),
  preview_url: values.preview_url.trim() || null,
  fields: values.fields.map((field) => {
    const before = saved?.fields.find(({ name }) => name === field.origin);
    // A new field that takes the name of a removed private one stays private, with its values.
    if (!before) return { ...toField(field), private: field.private || undefined };
    // Text can't spell every definition that the API takes, so an untouched one goes back as it came.
    if (isSameField(field, toFieldValues(before, field.inComponent))) return before;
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
  const { name, field_type, label, help } = values;
  const type = FIELD_TYPES[field_type];
  const flags = Object.fromEntries(flagsFor(values).map((flag) => [flag, values[flag]]));
  const settings = type.settings?.pick(asEntered(values), values.inComponent);
  const field = {
    name,
    field_type,
    label: label || undefined,
    help: help || undefined,
    ...flags,
    ...settings,
  };
  if (type.takesNoDefault) return field;
  const rules = type.rules.length > 0 ? values.validation : [];
  return {
    ...field,
    default: toValue(forDefault(values), values.default) ?? undefined,
    validation: rules.map((rule) => toRule(rule, type)),
  };
}

function toRule({ rule, params }: RuleValues, type: FieldType): ValidationRule {
  const read = {
    values: (text: string) => linesOf(text).map((line) => (type.parseChoice ?? type.parse)(line)),
    min: number.parse,
    max: number.parse,
    pattern: (text: string) => text,
  };
  const given = RULE_PARAMS[rule].map((name) => [name, read[name](params[name])] as const);
  return { rule, params: Object.fromEntries(given) };
}
