export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Whether a member, given as JSON text, is there and not null. */
export const hasValue = (json: string | undefined): json is string =>
  json !== undefined && json !== 'null';

export const isComposite = (json: string): boolean => json.startsWith('{') || json.startsWith('[');

/** The same text for JSON texts that differ only in the order of their members. */
export function canonical(json: string): string {
  return isComposite(json) ? writeSorted(JSON.parse(json)) : json;
}

/** Lengths first, so that no more is parsed than was sent. */
export const isSameJson = (a: string, b: string): boolean =>
  a === b || (a.length === b.length && canonical(a) === canonical(b));

/** Stored digests depend on this order: that of an object which was given its members sorted. */
function writeSorted(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(writeSorted).join(',')}]`;
  if (!isRecord(value)) return JSON.stringify(value);
  const names = Object.keys(value);
  const others = names.splice(names.findLastIndex(isArrayIndex) + 1).sort();
  const write = (name: string): string => `${JSON.stringify(name)}:${writeSorted(value[name])}`;
  return `{${names.concat(others).map(write).join(',')}}`;
}

/** Every object lists such names first, by their value. */
const isArrayIndex = (name: string): boolean =>
  /^(0|[1-9]\d{0,9})$/.test(name) && Number(name) < 2 ** 32 - 1;
