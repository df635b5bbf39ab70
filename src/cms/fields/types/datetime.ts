import { isCalendarDate, toUtc } from '../../platform/validation/dates.js';
import { whyNotATime, withPlusRestored } from '../../platform/validation/dates.js';
import { accept, refuse, type Checked } from '../checked.js';
import { ORDER_OPERATORS, type FieldHandler } from '../field-handler.js';
import { firstCharacters } from '../words.js';
import { asText } from './text.js';

const LONGEST = '2030-01-31T09:30:00.123456789Z'.length;

function readTime(input: unknown): Checked<string> {
  const time = typeof input === 'string' ? toUtc(input.trim()) : undefined;
  return time ? accept(time) : refuse('invalid_type', whyNotATime(input));
}

export const datetime: FieldHandler = {
  schema: { type: 'string', format: 'date-time' },
  read: readTime,
  blankIsNull: true,
  rules: ['enum'],
  operators: ORDER_OPERATORS,
  readFilter: (text) => readTime(withPlusRestored(text)),
  readPeriod(text) {
    const day = text.trim();
    // Every time of a UTC day starts with the day and a `T`, so it sorts before the day and a `U`.
    return isCalendarDate(day) ? { start: day, end: `${day}U` } : undefined;
  },
  // Fractions differ in length, and `Z` would sort after a further digit.
  sortKey: (value) => firstCharacters(asText(value), LONGEST).replace(/Z$/, ''),
};
