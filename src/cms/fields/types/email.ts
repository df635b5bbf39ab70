import { isEmail } from 'class-validator';
import type { FieldHandler } from '../field-handler.js';
import { formattedText, readFormatted, readText } from './text.js';

export const email: FieldHandler = {
  ...formattedText,
  schema: { type: 'string', format: 'email' },
  read: (input) => readFormatted(input, 'an email address', isEmail),
  hasNoCommas: true,
  readFilter(given) {
    const address = given.trim();
    // Outside quotes an address has no spaces, so one is a `+` that the query didn't escape.
    return readText(address.startsWith('"') ? address : address.replaceAll(' ', '+'));
  },
};
