import { isEmail, isUUID } from 'class-validator';
import { isOutOfRange } from '../../../shared/json-numbers.js';
import type { ValueType } from '../../../shared/field-types.js';
import {
  isCalendarDate,
  toUtc,
  whyNotATime,
  withPlusRestored,
} from '../../platform/validation/dates.js';
import { TEXT_TYPES, type Json } from '../content-type.model.js';
import { accept, refuse, type Checked } from './checked.js';
import { OUT_OF_RANGE, findUnstorable } from './json.js';
import { findExcessInUrl, isWebAddress } from './web-address.js';

interface ValueReader {
  /** What a value must be, or a way to tell why this one is refused. */
  expected: string | ((input: unknown) => string);
  /** The value as it is stored, or undefined if it is not of this type. */
  read: (input: unknown) => Json | undefined;
}

const UID = /^[A-Za-z0-9_.~-]{1,255}$/;

/** Text of a fixed form. Spaces around it mean nothing, and neither does empty text. */
const FORMATTED_TYPES: ValueType[] = ['email', 'url', 'uid', 'date', 'datetime'];

/** Whether this is what a form sends for an input that was left empty. */
export const isLeftEmpty = (type: ValueType, input: unknown): boolean =>
  tidy(type, input) === '' && FORMATTED_TYPES.includes(type);

const tidy = (type: ValueType, input: unknown): unknown =>
  typeof input === 'string' && FORMATTED_TYPES.includes(type) ? input.trim() : input;

function textWhere(expected: string, test: (text: string) => boolean): ValueReader {
  return {
    expected,
    read: (input) => (typeof input === 'string' && test(input) ? input : undefined),
  };
}

/** Only `url` needs a bound of its own: the other tests stop within a few hundred characters. */
const READERS: Record<ValueType, ValueReader> = {
  text: textWhere('text', () => true),
  rich_text: textWhere('text', () => true),
  email: textWhere('an email address', (text) => isEmail(text)),
  url: textWhere('an http or https URL', isWebAddress),
  uid: textWhere(
    '1 to 255 of the letters a-z and A-Z (no accents), digits and the characters _ . ~ -',
    (text) => UID.test(text),
  ),
  date: textWhere('a date such as 2030-01-31', isCalendarDate),
  datetime: {
    expected: whyNotATime,
    read: (input) => (typeof input === 'string' ? toUtc(input) : undefined),
  },
  number: {
    expected: 'a number',
    read: (input) => (typeof input === 'number' ? input : undefined),
  },
  boolean: {
    expected: 'true or false',
    read: (input) => (typeof input === 'boolean' ? input : undefined),
  },
  media: {
    expected: "a file's id",
    read: (input) => (isUUID(input, 'loose') ? (input as string).toLowerCase() : undefined),
  },
  json: { expected: 'JSON', read: (input) => input as Json },
};

/** Checks a value other than null against a type, and gives it as it is stored. */
export function readValue(type: ValueType, given: unknown): Checked<Json> {
  const input = tidy(type, given);
  const excess = type === 'url' && typeof input === 'string' ? findExcessInUrl(input) : undefined;
  const refused = excess ?? findUnstorable(input);
  if (refused) return refused;
  const { read, expected } = READERS[type];
  const value = read(input);
  if (value !== undefined) return accept(value);
  return refuse(
    'invalid_type',
    typeof expected === 'string' ? `must be ${expected}` : expected(input),
  );
}

/** The same for a filter's value. Any text may be looked for, even one that no entry can hold. */
export function readValueFromText(type: ValueType, text: string): Checked<Json> {
  if (TEXT_TYPES.includes(type)) return readValue('text', text);
  if (type === 'number' && /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(text)) {
    return isOutOfRange(text) ? OUT_OF_RANGE : accept(Number(text));
  }
  if (type === 'boolean' && /^(true|false)$/.test(text)) return accept(text === 'true');
  return readValue(type, type === 'datetime' ? withPlusRestored(text) : text);
}
