import { TextField } from '../forms/inputs.js';
import { plainProps, type FieldType } from './field-type.js';
import { text } from './text.js';

export const email: FieldType = {
  ...text,
  label: 'Email',
  Input: (props) => <TextField {...plainProps(props)} inputMode="email" />,
  parse: (typed) => typed.trim(),
};
