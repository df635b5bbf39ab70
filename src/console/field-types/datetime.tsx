import { TextField } from '../forms/inputs.js';
import { asText, formatDateTime } from '../lib/format.js';
import { date } from './date.js';
import { plainProps, type FieldType } from './field-type.js';

const isLocalTime = (text: string): boolean => /^\d{4,}-\d\d-\d\dT\d\d:\d\d(:[\d.]+)?$/.test(text);

export const datetime: FieldType = {
  ...date,
  label: 'Date and time',
  hint: 'In your time zone.',
  Input: (props) => <TextField {...plainProps(props)} type="datetime-local" step={1} />,
  format: (value) => {
    const time = new Date(asText(value));
    if (Number.isNaN(time.getTime())) return '';
    return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
  },
  parse: (text) => {
    if (isLocalTime(text) && !Number.isNaN(Date.parse(text))) return new Date(text).toISOString();
    throw new Error('This is not a valid date and time.');
  },
  canShow: isLocalTime,
  preview: (text) => (Number.isNaN(Date.parse(text)) ? text : formatDateTime(text)),
  // These are written with their zone, and the server reads them.
  parseChoice: (line) => line,
};
