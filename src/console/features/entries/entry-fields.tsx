import './entries.css';
import type { ReactNode } from 'react';
import type { ContentType, Entry, FieldDefinition } from '../../api/types.js';
import type { Option } from '../../forms/inputs.js';
import { ValueField } from '../../forms/value-field.js';
import { toInput } from '../../lib/field-values.js';
import { asText, humanize } from '../../lib/format.js';
import { inputName, relatedEntries, valueOf } from './model.js';
import { RelationField } from './relation-field.js';

const HINTS: Partial<Record<FieldDefinition['field_type'], string>> = {
  datetime: 'In your time zone.',
  json: 'Any JSON value.',
  uid: 'A slug, such as launch-post, or a UUID.',
};

interface EntryFieldsProps {
  readonly type: ContentType;
  /** What is saved, with its relations populated. */
  readonly data?: Entry['data'];
  readonly readOnly?: boolean;
}

export function EntryFields({ type, data = {}, readOnly }: EntryFieldsProps): ReactNode {
  return type.fields.map((field) => {
    const common = {
      name: inputName(field.name),
      label: humanize(field.name),
      required: field.required,
      readOnly,
    };
    return field.field_type === 'relation' ? (
      <RelationField
        key={field.name}
        {...common}
        field={field}
        saved={relatedEntries(data, field)}
      />
    ) : (
      <ValueField
        key={field.name}
        {...common}
        type={inputType(field, valueOf(data, field.name))}
        hint={HINTS[field.field_type]}
        choices={choicesOf(field, valueOf(data, field.name))}
      />
    );
  });
}

/** A one-line input would drop the line breaks of a text that has some. */
function inputType({ field_type }: FieldDefinition, saved: unknown): FieldDefinition['field_type'] {
  return field_type === 'text' && asText(saved).includes('\n') ? 'rich_text' : field_type;
}

/** A saved value stays on offer even if the rule has since dropped it. */
function choicesOf(
  { field_type, validation }: FieldDefinition,
  saved: unknown,
): Option[] | undefined {
  const allowed = validation?.find(({ rule }) => rule === 'enum')?.params?.values;
  if (!allowed) return undefined;
  return [...new Set([...allowed, saved].map((value) => toInput(field_type, value)))]
    .filter(Boolean)
    .map((text) => [text, text]);
}
