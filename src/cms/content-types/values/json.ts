import { isStorable } from '../../platform/validation/storable-text.js';
import { refuse, type Refused } from './checked.js';

export const OUT_OF_RANGE = refuse(
  'out_of_range',
  'must not hold a number that a double would change: send it as text',
);

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Finds anything in a parsed JSON value that would not come back from storage as it was sent. */
export function findUnstorable(value: unknown): Refused | undefined {
  if (typeof value === 'string' && !isStorable(value)) {
    return refuse('invalid_text', 'must not contain a NUL character or half a surrogate pair');
  }
  // The body's parser makes every such number infinite.
  if (typeof value === 'number' && !Number.isFinite(value)) return OUT_OF_RANGE;
  if (typeof value !== 'object' || value === null) return undefined;
  if (Array.isArray(value)) {
    for (const item of value) {
      const refused = findUnstorable(item);
      if (refused) return refused;
    }
    return undefined;
  }
  for (const name in value) {
    const refused = findUnstorable(name) ?? findUnstorable(value[name as keyof object]);
    if (refused) return refused;
  }
  return undefined;
}

/** Whether a member, given as JSON text, is there and not null. */
export const hasValue = (json: string | undefined): json is string =>
  json !== undefined && json !== 'null';

export const isComposite = (json: string): boolean => json.startsWith('{') || json.startsWith('[');

/** The same text for JSON texts that differ only in the order of their members. */
export function canonical(json: string): string {
  return isComposite(json) ? writeSorted(JSON.parse(json)) : json;
}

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
