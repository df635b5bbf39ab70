import { isOutOfRange, markOutOfRange } from '../../shared/json-numbers.js';
import type { FieldType } from '../../shared/field-types.js';
import { asText } from './format.js';

const NUMBER = /^\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*$/i;
const WOULD_CHANGE = 'A number this large or small would not be kept as written.';

const BOOLEANS = new Map([
  ['true', true],
  ['yes', true],
  ['false', false],
  ['no', false],
]);

const readBoolean = (text: string): boolean | undefined => BOOLEANS.get(text.trim().toLowerCase());

/** Forms hold every value as text. This gives the text for a stored value. */
export function toInput(type: FieldType, value: unknown): string {
  if (value === null || value === undefined) return '';
  if (type === 'json') return JSON.stringify(value, null, 2);
  if (type === 'datetime' && typeof value === 'string') return toLocalTime(value);
  return asText(value);
}

/** The value to send for text that `problemWith` accepts. Empty text clears the field. */
export function fromInput(type: FieldType, text: string): unknown {
  if (text === '') return null;
  switch (type) {
    case 'number':
      return Number(text);
    case 'boolean':
      return readBoolean(text);
    case 'json':
      return JSON.parse(text);
    case 'datetime':
      return new Date(text).toISOString();
    default:
      return text;
  }
}

/** Only what can't be sent at all. The server judges the rest. */
export function problemWith(type: FieldType, text: string): string | undefined {
  if (type === 'boolean') return readBoolean(text) === undefined ? 'Enter Yes or No.' : undefined;
  if (type === 'number') {
    if (!NUMBER.test(text)) return 'Enter a number, such as 12.5.';
    return isOutOfRange(text) ? WOULD_CHANGE : undefined;
  }
  try {
    if (type === 'datetime' && !canShow(type, text)) return 'This is not a valid date and time.';
    fromInput(type, text);
    const list = `[${text}]`;
    return type === 'json' && markOutOfRange(list) !== list ? WOULD_CHANGE : undefined;
  } catch {
    return type === 'json' ? 'This is not valid JSON.' : 'This is not a valid date and time.';
  }
}

/** Whether the input for this type can show the text. The others would look empty, and not be. */
export function canShow(type: FieldType, text: string): boolean {
  if (text === '') return true;
  if (type === 'boolean') return text === 'true' || text === 'false';
  if (type === 'date') return /^\d{4,}-\d\d-\d\d$/.test(text);
  return type !== 'datetime' || /^\d{4,}-\d\d-\d\dT\d\d:\d\d(:[\d.]+)?$/.test(text);
}

/** A one-line input would drop the line breaks of a text that has some. */
export const inputTypeFor = (type: FieldType, text: string): FieldType =>
  type === 'text' && text.includes('\n') ? 'rich_text' : type;

/** The text as it will read once it has been saved: `2.50` becomes `2.5`. */
export function asSaved(type: FieldType, text: string): string {
  if (type === 'email' || type === 'url' || type === 'uid') return text.trim();
  return problemWith(type, text) ? text : toInput(type, fromInput(type, text));
}

function toLocalTime(time: string): string {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return '';
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}
