import '../entries.css';
import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import type { ContentType, Entry, FieldDefinition } from '../../../api/types.js';
import { presentationOf, ValueInput } from '../../../field-types/index.js';
import { TextAreaField } from '../../../forms/inputs.js';
import { humanize } from '../../../lib/format.js';
import { Badge } from '../../../ui/badge.js';
import { valueOf } from '../model.js';
import { fieldName, inputName, type EntryValues } from '../values.js';

export interface EntryFieldsProps {
  readonly type: ContentType;
  /** What is saved, with its relations populated. */
  readonly data?: Entry['data'];
  readonly entryPath?: string;
  readonly readOnly?: boolean;
  /** A badge to show beside a field's label. */
  readonly markOf?: (field: FieldDefinition) => ReactNode;
}

export function EntryFields(props: EntryFieldsProps): ReactNode {
  return props.type.fields.map((field) => <EntryField key={field.name} {...props} field={field} />);
}

export function EntryField(props: EntryFieldsProps & { field: FieldDefinition }): ReactNode {
  const { type, field, data = {}, entryPath, readOnly, markOf } = props;
  return (
    <div className="entry-field">
      <ValueInput
        name={inputName(field.name)}
        {...presentationOf(field)}
        mayBeEmpty={type.with_draft_publish}
        readOnly={readOnly}
        entryPath={entryPath}
        owner={type}
        saved={valueOf(data, field.name)}
      />
      <span className="entry-field-marks">
        {markOf?.(field)}
        {field.private && <Badge>Private</Badge>}
      </span>
    </div>
  );
}

/** Unsaved text whose field has been renamed or removed since. It holds up the save until it is moved. */
export function StrandedFields({ type }: { type: ContentType }): ReactNode {
  const values = useWatch<EntryValues>();
  return Object.keys(values)
    .filter((input) => values[input])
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
