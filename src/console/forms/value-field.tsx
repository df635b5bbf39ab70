import type { ReactNode } from 'react';
import type { FieldType } from '../../shared/field-types.js';
import { problemWith } from '../lib/field-values.js';
import type { FieldProps } from './field.js';
import { SelectField, TextAreaField, TextField, type Option } from './inputs.js';

const YES_OR_NO: Option[] = [
  ['true', 'Yes'],
  ['false', 'No'],
];

interface ValueFieldProps extends FieldProps {
  readonly type: FieldType;
  /** The only values allowed, if they are listed. */
  readonly choices?: readonly Option[];
  readonly readOnly?: boolean;
  /** For the types that take several lines. */
  readonly rows?: number;
  /** Takes the value as plain text, in place of its type's own input. */
  readonly asText?: boolean;
}

/** The right input for a value of a content type's field. */
export function ValueField({
  type,
  choices,
  rows = 7,
  asText,
  ...rest
}: ValueFieldProps): ReactNode {
  const field = { ...rest, check: (text: string) => problemWith(type, text) };
  if (asText) return <TextField {...field} />;
  const options = type === 'boolean' ? YES_OR_NO : choices;
  if (options) return <SelectField {...field} options={[['', 'Not set'], ...options]} />;

  switch (type) {
    case 'rich_text':
      return <TextAreaField {...field} rows={rows} />;
    case 'json':
      return <TextAreaField {...field} rows={rows} mono />;
    case 'date':
      return <TextField {...field} type="date" />;
    case 'datetime':
      return <TextField {...field} type="datetime-local" step={1} />;
    case 'email':
    case 'url':
      return <TextField {...field} inputMode={type} />;
    default:
      return <TextField {...field} mono={type === 'uid'} />;
  }
}
