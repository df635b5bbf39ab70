import { SelectField, type Option } from '../forms/inputs.js';
import { plainProps, SCALAR, type FieldType } from './field-type.js';

const OPTIONS: Option[] = [
  ['', 'Not set'],
  ['true', 'Yes'],
  ['false', 'No'],
];

const isYes = (text: string): boolean => /^\s*(true|yes)\s*$/i.test(text);

export const boolean: FieldType = {
  ...SCALAR,
  label: 'Yes or no',
  Input: (props) => <SelectField {...plainProps(props)} options={OPTIONS} />,
  parse: (text) => {
    if (!isYes(text) && !/^\s*(false|no)\s*$/i.test(text)) throw new Error('Enter Yes or No.');
    return isYes(text);
  },
  canShow: (text) => text === 'true' || text === 'false',
  preview: (text) => (isYes(text) ? 'Yes' : 'No'),
};
