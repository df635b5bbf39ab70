import type { ReactNode } from 'react';
import { SelectField, TextField, type Option } from '../forms/inputs.js';
import { labelOf, plainProps } from './field-type.js';
import type { FieldType, InputProps, SettingsProps } from './field-type.js';
import { text } from './text.js';

export const uid: FieldType = {
  ...text,
  label: 'UID',
  hint: 'A slug, such as launch-post, or a UUID.',
  Input: UidInput,
  parse: (typed) => typed.trim(),
  settings: {
    Inputs: UidSettings,
    initial: ({ from = '' }) => ({ from }),
    pick: ({ from }) => ({ from: from || undefined }),
    describe: ({ from }) => (from ? [`Made from ${from}`] : []),
  },
};

function UidInput(props: InputProps): ReactNode {
  const { field, owner, entryPath } = props;
  // The server makes the slug only when it creates an entry.
  const source = !entryPath && owner?.fields.find(({ name }) => name === field?.from);
  const made = source && { mayBeEmpty: true, placeholder: `Made from ${labelOf(source)}` };
  return <TextField {...plainProps(props)} {...made} mono />;
}

function UidSettings({ path, entered, owner, inComponent }: SettingsProps): ReactNode {
  if (inComponent) return null;
  const sources = owner.fields.filter((field) => field.field_type === 'text' && !field.multiple);
  const options = [...new Set([...sources.map(({ name }) => name), entered.from ?? ''])]
    .filter(Boolean)
    .map((name): Option => [name, name]);
  return (
    <SelectField name={`${path}.from`} label="Made from" options={[['', 'Nothing'], ...options]} />
  );
}
