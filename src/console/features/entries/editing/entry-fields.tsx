import '../entries.css';
import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import type { ContentType, Entry, FieldDefinition } from '../../../api/types.js';
import { TextAreaField } from '../../../forms/inputs.js';
import { ValueField } from '../../../forms/value-field.js';
import { canShow, inputTypeFor, toInput } from '../../../lib/field-values.js';
import { humanize } from '../../../lib/format.js';
import { Badge } from '../../../ui/badge.js';
import { MediaField } from '../../media/media-field.js';
import {
  choicesOf,
  fieldName,
  inputName,
  relatedEntries,
  valueOf,
  type EntryValues,
} from '../model.js';
import { RelationField } from '../relations/relation-field.js';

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
  /** A badge to stand beside a field's label. */
  readonly markOf?: (field: FieldDefinition) => ReactNode;
}

export function EntryFields({ type, data = {}, readOnly, markOf }: EntryFieldsProps): ReactNode {
  return type.fields.map((field) => (
    <div key={field.name} className="entry-field">
      <EntryField type={type} field={field} data={data} readOnly={readOnly} />
      <span className="entry-field-marks">
        {markOf?.(field)}
        {field.private && <Badge>Private</Badge>}
      </span>
    </div>
  ));
}

function EntryField(props: {
  type: ContentType;
  field: FieldDefinition;
  data: Entry['data'];
  readOnly?: boolean;
}): ReactNode {
  const { type, field, data, readOnly } = props;
  const { field_type } = field;
  const common = {
    name: inputName(field.name),
    label: humanize(field.name),
    required: field.required,
  };
  const text = useWatch<Partial<EntryValues>, string>({ name: common.name }) ?? '';
  if (field_type === 'relation') {
    return (
      <RelationField
        {...common}
        field={field}
        saved={relatedEntries(data, field)}
        readOnly={readOnly}
      />
    );
  }
  if (field_type === 'media') {
    const isPublic = Boolean(type.public_read) && !field.private;
    return <MediaField {...common} isPublic={isPublic} readOnly={readOnly} />;
  }
  const saved = toInput(field_type, valueOf(data, field.name));
  return (
    <ValueField
      {...common}
      type={inputTypeFor(field_type, saved + text)}
      // Text that was typed before the field's type changed must stay in sight.
      asText={!canShow(field_type, text)}
      hint={HINTS[field_type]}
      choices={choicesOf(field, [saved, text])}
      readOnly={readOnly}
    />
  );
}

/** Unsaved text whose field has been renamed or removed since. It holds up the save until it is moved. */
export function StrandedFields({ type }: { type: ContentType }): ReactNode {
  const inputs = Object.keys(useWatch<EntryValues>());
  return inputs
    .filter((input) => input !== fieldName(input))
    .filter((input) => !type.fields.some(({ name }) => inputName(name) === input))
    .map((input) => (
      <TextAreaField
        key={input}
        name={input}
        label={`${humanize(fieldName(input))} (no longer a field)`}
        hint="This field was renamed or removed while you were typing."
        check={() => 'Copy this to where it belongs, then clear it.'}
        rows={3}
      />
    ));
}
