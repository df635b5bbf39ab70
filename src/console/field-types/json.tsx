import { markOutOfRange } from '../../shared/json-numbers.js';
import { TextAreaField } from '../forms/inputs.js';
import { plainProps, PRESENCE, type FieldType } from './field-type.js';
import { WOULD_CHANGE } from './number.js';

export const json: FieldType = {
  label: 'JSON',
  hint: 'Any JSON value.',
  Input: (props) => <TextAreaField {...plainProps(props)} rows={props.compact ? 1 : 7} mono />,
  format: (value) => JSON.stringify(value, null, 2),
  parse: (text) => {
    let value: unknown;
    try {
      value = JSON.parse(text);
    } catch {
      throw new Error('This is not valid JSON.');
    }
    const list = `[${text}]`;
    if (markOutOfRange(list) !== list) throw new Error(WOULD_CHANGE);
    return value;
  },
  column: () => undefined,
  conditions: () => PRESENCE,
  flags: () => ['required', 'unique', 'private', 'localized'],
  rules: [],
};
