const DATE = /^\d{4}-\d{2}-\d{2}$/;
const LOCAL_TIME =
  /^(\d{4}-\d{2}-\d{2})[T ]([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:[.,](\d{1,9}))?)?/i;
const ZONE = /^ ?(?:Z|UTC|GMT|([+-]\d{2})(?::?(\d{2}))?)$/i;
const LOST_PLUS = /(:\d{2}(?:[.,]\d{1,9})? ?) (\d{2}(?::?\d{2})?)$/;

export function isCalendarDate(text: string): boolean {
  if (!DATE.test(text)) return false;
  const day = new Date(`${text}T00:00:00Z`);
  // Date turns 30 February into 2 March.
  return !Number.isNaN(day.getTime()) && day.toISOString().startsWith(text);
}

/**
 * Spells a time in UTC, in one way for each instant, so that equal times are equal text. Digits past
 * the millisecond, which `Date` would drop, are kept. Beyond RFC 3339 it takes a space for the `T`,
 * no seconds, and a zone such as `+0200`, `+02` or ` UTC`.
 */
export function toUtc(text: string): string | undefined {
  const [local = '', date = '', hour, minute, second = '00', fraction = ''] =
    LOCAL_TIME.exec(text) ?? [];
  const zone = ZONE.exec(text.slice(local.length));
  if (!zone || !isCalendarDate(date)) return undefined;
  const offset = `${zone[1] ?? '+00'}:${zone[2] ?? '00'}`;
  const instant = new Date(`${date}T${hour}:${minute}:${second}${offset}`);
  const year = instant.getUTCFullYear();
  if (!(year >= 0 && year <= 9999)) return undefined;
  return `${instant.toISOString().slice(0, 19)}.${fraction.replace(/0+$/, '').padEnd(3, '0')}Z`;
}

/** Why {@link toUtc} refused a value, as the end of a sentence that starts with its name. */
export function whyNotATime(input: unknown): string {
  return typeof input === 'string' && toUtc(`${input.trim()}Z`) !== undefined
    ? 'has no time zone: end it with Z for UTC, or with an offset such as +02:00'
    : 'must be a time such as 2030-01-31T09:30:00Z';
}

/** In a query string, an offset's `+` arrives as a space unless it was escaped. */
export function withPlusRestored(text: string): string {
  return text.replace(LOST_PLUS, '$1+$2');
}
