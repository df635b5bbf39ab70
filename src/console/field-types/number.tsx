import { isOutOfRange } from '../../shared/json-numbers.js';
import { TextField } from '../forms/inputs.js';
import { normalizeNumber } from '../lib/numbers.js';
import {
  comparisons,
  IS,
  IS_NOT,
  plainProps,
  PRESENCE,
  SCALAR,
  type FieldType,
} from './field-type.js';

export const WOULD_CHANGE = 'A number this large or small would not be kept as written.';

export const number: FieldType = {
  ...SCALAR,
  label: 'Number',
  Input: (props) => <TextField {...plainProps(props)} />,
  parse: (text) => {
    const written = normalizeNumber(text, navigator.language);
    if (isOutOfRange(written)) throw new Error(WOULD_CHANGE);
    return Number(written);
  },
  conditions: () => [
    IS,
    IS_NOT,
    ...comparisons({ gt: 'is above', gte: 'is at least', lt: 'is below', lte: 'is at most' }),
    ...PRESENCE,
  ],
  rules: ['min', 'max', 'range', 'enum'],
};
