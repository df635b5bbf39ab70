import { TextAreaField } from '../forms/inputs.js';
import { plainProps, type FieldType } from './field-type.js';
import { text } from './text.js';

export const richText: FieldType = {
  ...text,
  label: 'Rich text',
  Input: (props) =>
    props.compact ? <text.Input {...props} /> : <TextAreaField {...plainProps(props)} rows={7} />,
  column: () => undefined,
};
