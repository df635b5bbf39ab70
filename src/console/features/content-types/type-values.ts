import type { ContentType, FieldDefinition, ValidationRule } from '../../api/types.js';
import { inputProblem, type FieldType, type Flag } from '../../field-types/field-type.js';
import { toText, toValue, typeOf } from '../../field-types/index.js';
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
  fields: FieldValues[];
}

export interface FieldValues {
  /** The name that it is saved under. Empty for a new field. */
  origin: string;
  name: string;
  field_type: FieldDefinition['field_type'];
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

export const flagsFor = (field: FieldValues): readonly Flag[] =>
  typeOf(field).flags({ ...field, validation: [] });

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

export const toFieldValues = (field: FieldDefinition): FieldValues => ({
  origin: field.name,
  name: field.name,
  field_type: field.field_type,
  required: field.required ?? false,
  unique: field.unique ?? false,
  indexed: field.indexed ?? false,
  private: field.private ?? false,
  default: toText(field, field.default),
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
  const { name, field_type } = values;
  const type = typeOf(values);
  const flags = Object.fromEntries(flagsFor(values).map((flag) => [flag, values[flag]]));
  const field = { name, field_type, ...flags };
  if (type.settings) return { ...field, ...type.settings.pick({ ...values, validation: [] }) };
  const rules = type.rules.length > 0 ? values.validation : [];
  return {
    ...field,
    default: toValue(field, values.default) ?? undefined,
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
