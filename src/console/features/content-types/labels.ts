import { typeOf } from '../../field-types/index.js';
import { asText, humanize } from '../../lib/format.js';
import { flagsFor, toField, toLine } from './type-values.js';
import type { FieldValues, RuleName, TypeValues } from './type-values.js';

export const SETTING_LABELS = {
  display_name: 'Display name',
  with_draft_publish: 'Drafts',
  with_soft_delete: 'Soft delete',
  public_read: 'Public',
} satisfies Partial<Record<keyof TypeValues, string>>;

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
  const { label, settings } = typeOf(field);
  return [
    `${field.name}: ${label}`,
    ...(settings?.describe(field) ?? []),
    ...flagsFor(values).map((flag) => values[flag] && humanize(flag)),
    field.default !== undefined && `Default: ${toLine(field.default)}`,
    ...(field.validation ?? []).map(({ rule, params = {} }) =>
      `${RULE_LABELS[rule]} ${Object.values(params).flat().map(asText).join(', ')}`.trim(),
    ),
  ]
    .filter(Boolean)
    .join('\n');
}
