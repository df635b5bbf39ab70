import { TextField } from '../forms/inputs.js';
import { plainProps, type FieldType } from './field-type.js';
import { text } from './text.js';

export const url: FieldType = {
  ...text,
  label: 'URL',
  Input: (props) => <TextField {...plainProps(props)} inputMode="url" />,
  parse: (typed) => typed.trim(),
};
