const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['m', 60_000],
  ['s', 1000],
] as const;

const DATE_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });

export const formatCount = (count: number): string => count.toLocaleString('en');

export const plural = (count: number, one: string, many = `${one}s`): string =>
  `${formatCount(count)} ${count === 1 ? one : many}`;

export const formatDateTime = (time: string): string => DATE_TIME.format(new Date(time));

export const formatClock = (time: string): string => CLOCK.format(new Date(time));

/** Such as "5m ago" or "in 23h". */
export function formatRelative(time: string, now: number): string {
  const distance = new Date(time).getTime() - now;
  const [unit, size] = UNITS.find(([, ms]) => Math.abs(distance) >= ms) ?? [];
  if (!size) return 'just now';
  const amount = `${Math.floor(Math.abs(distance) / size)}${unit}`;
  return distance < 0 ? `${amount} ago` : `in ${amount}`;
}

/** `rich_text` becomes "Rich text". */
export function humanize(name: string): string {
  const words = name.replaceAll('_', ' ').trim() || name;
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** Text as it is, anything else as JSON, and nothing as ''. */
export function asText(value: unknown): string {
  if (value === null || value === undefined) return '';
  return typeof value === 'string' ? value : JSON.stringify(value);
}

const LANGUAGES = new Intl.DisplayNames('en', { type: 'language', languageDisplay: 'standard' });

/** `fr-CA` becomes "French (Canada)". Text that is no locale stays as it is. */
export function localeName(tag: string): string {
  try {
    return LANGUAGES.of(tag.replaceAll('_', '-')) ?? tag;
  } catch {
    return tag;
  }
}
