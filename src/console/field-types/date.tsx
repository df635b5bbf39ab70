import { TextField } from '../forms/inputs.js';
import { comparisons, plainProps, SCALAR, type FieldType } from './field-type.js';

export const date: FieldType = {
  ...SCALAR,
  label: 'Date',
  Input: (props) => <TextField {...plainProps(props)} type="date" />,
  canShow: (text) => /^\d{4,}-\d\d-\d\d$/.test(text),
  conditions: () => [
    ...comparisons({ gte: 'is from', gt: 'is after', lte: 'is up to', lt: 'is before' }),
    ...SCALAR.conditions(),
  ],
};
