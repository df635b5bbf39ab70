const DATE = /^\d{4}-\d{2}-\d{2}$/;
const DATE_TIME =
  /^(\d{4}-\d{2}-\d{2})[Tt]((?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d)(?:\.(\d{1,9}))?([Zz]|[+-]\d{2}:\d{2})$/;

export function isCalendarDate(text: string): boolean {
  if (!DATE.test(text)) return false;
  const day = new Date(`${text}T00:00:00Z`);
  // Date turns 30 February into 2 March.
  return !Number.isNaN(day.getTime()) && day.toISOString().startsWith(text);
}

/**
 * Spells an RFC 3339 time in UTC, in one way for each instant, so that equal times are equal
 * text. Digits past the millisecond, which `Date` would drop, are kept.
 */
export function toUtc(text: string): string | undefined {
  const [, date = '', time = '', fraction = '', zone = ''] = DATE_TIME.exec(text) ?? [];
  if (!isCalendarDate(date)) return undefined;
  const instant = new Date(`${date}T${time}${zone.toUpperCase()}`);
  const year = instant.getUTCFullYear();
  if (!(year >= 0 && year <= 9999)) return undefined;
  return `${instant.toISOString().slice(0, 19)}.${fraction.replace(/0+$/, '').padEnd(3, '0')}Z`;
}
