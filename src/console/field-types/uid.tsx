import { TextField } from '../forms/inputs.js';
import { plainProps, type FieldType } from './field-type.js';
import { text } from './text.js';

export const uid: FieldType = {
  ...text,
  label: 'UID',
  hint: 'A slug, such as launch-post, or a UUID.',
  Input: (props) => <TextField {...plainProps(props)} mono />,
  parse: (typed) => typed.trim(),
};
