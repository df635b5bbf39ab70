import { isCalendarDate } from '../../platform/validation/dates.js';
import type { Checked } from '../checked.js';
import { ORDER_OPERATORS, type FieldHandler } from '../field-handler.js';
import { readFormatted, textSortKey } from './text.js';

const readDate = (input: unknown): Checked<string> =>
  readFormatted(input, 'a date such as 2030-01-31', isCalendarDate);

export const date: FieldHandler = {
  schema: { type: 'string', format: 'date' },
  read: readDate,
  blankIsNull: true,
  rules: ['enum'],
  operators: ORDER_OPERATORS,
  readFilter: readDate,
  sortKey: textSortKey,
};
