import type { FieldType } from '../../../shared/field-types.js';
import { asText, humanize } from '../../lib/format.js';
import { flagsFor, toField, toLine } from './type-values.js';
import type { FieldValues, RuleName, TypeValues } from './type-values.js';

export const SETTING_LABELS = {
  display_name: 'Display name',
  with_draft_publish: 'Drafts',
  with_soft_delete: 'Soft delete',
  public_read: 'Public',
} satisfies Partial<Record<keyof TypeValues, string>>;

const TYPE_LABELS: Partial<Record<FieldType, string>> = {
  url: 'URL',
  json: 'JSON',
  uid: 'UID',
  datetime: 'Date and time',
  boolean: 'Yes or no',
};

export const fieldTypeLabel = (type: FieldType): string => TYPE_LABELS[type] ?? humanize(type);

export const RELATION_LABELS = { belongs_to: 'One entry', many_to_many: 'Many entries' };

export const ON_DELETE_LABELS = {
  restrict: 'Refuse the delete',
  cascade: 'Delete the entries that link to it',
};

export const RULE_LABELS: Record<RuleName, string> = {
  min: 'At least',
  max: 'At most',
  range: 'Between',
  enum: 'One of',
  regex: 'Matches a pattern',
  email: 'Is an email address',
  url: 'Is a URL',
};

/** A field's definition in words, a line for each part. */
export function describeField(values: FieldValues): string {
  const field = toField(values);
  const { relation_type, on_delete } = field;
  return [
    `${field.name}: ${fieldTypeLabel(field.field_type)}`,
    relation_type && `${RELATION_LABELS[relation_type]} of ${field.relation_to}`,
    ...flagsFor(values).map((flag) => values[flag] && humanize(flag)),
    on_delete && `On delete: ${ON_DELETE_LABELS[on_delete]}`,
    field.default !== undefined && `Default: ${toLine(field.default)}`,
    ...(field.validation ?? []).map(({ rule, params = {} }) =>
      `${RULE_LABELS[rule]} ${Object.values(params).flat().map(asText).join(', ')}`.trim(),
    ),
  ]
    .filter(Boolean)
    .join('\n');
}
