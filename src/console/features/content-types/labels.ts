import type { Flag } from '../../field-types/field-type.js';
import { FIELD_TYPES } from '../../field-types/index.js';
import { asText } from '../../lib/format.js';
import { flagsFor, toField, toLine } from './type-values.js';
import type { FieldValues, RuleName, TypeValues } from './type-values.js';

export const SETTING_LABELS = {
  display_name: 'Display name',
  with_draft_publish: 'Drafts',
  with_soft_delete: 'Soft delete',
  public_read: 'Public',
  single: 'Single',
  preview_url: 'Preview URL',
} satisfies Partial<Record<keyof TypeValues, string>>;

export const FLAG_LABELS: Record<Flag, string> = {
  required: 'Required',
  unique: 'Unique',
  indexed: 'Indexed',
  private: 'Private',
  multiple: 'List',
  localized: 'Localized',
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
  const { label, settings } = FIELD_TYPES[field.field_type];
  return [
    `${field.name}: ${label}`,
    field.label && `Label: ${field.label}`,
    field.help && `Help: ${field.help}`,
    ...(settings?.describe(field) ?? []),
    ...flagsFor(values).map((flag) => values[flag] && FLAG_LABELS[flag]),
    field.default !== undefined && `Default: ${toLine(field.default)}`,
    ...(field.validation ?? []).map(({ rule, params = {} }) =>
      `${RULE_LABELS[rule]} ${Object.values(params).flat().map(asText).join(', ')}`.trim(),
    ),
  ]
    .filter(Boolean)
    .join('\n');
}
