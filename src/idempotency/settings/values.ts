const UNIT_MS: Readonly<Record<string, number>> = {
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
  d: 86_400_000,
};
const BETWEEN_PARTS = /(?<=[a-z])(?=\d)/;
const PART = /^(\d{1,15}(?:\.\d{1,15})?)(ms|s|m|h|d)$/;

/** Reads `500ms`, `30s`, `1.5h`, `1h30m` or `7d` as whole milliseconds; undefined for anything else. */
export function parseDuration(text: string): number | undefined {
  let ms = 0;
  for (const part of text.trim().toLowerCase().split(BETWEEN_PARTS)) {
    const [, amount, unit = ''] = PART.exec(part) ?? [];
    ms += Number(amount) * (UNIT_MS[unit] ?? NaN);
  }
  return Number.isNaN(ms) ? undefined : Math.round(ms);
}

/** Reads `true/false`, `1/0`, `yes/no` or `on/off` in any case; undefined for anything else. */
export function parseBoolean(text: string): boolean | undefined {
  const word = text.trim().toLowerCase();
  if (['true', '1', 'yes', 'on'].includes(word)) return true;
  if (['false', '0', 'no', 'off'].includes(word)) return false;
  return undefined;
}

export function parseList(text: string): string[] {
  return text
    .split(',')
    .map((item) => item.trim())
    .filter((item) => item !== '');
}
