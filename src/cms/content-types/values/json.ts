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
  return isComposite(json) ? JSON.stringify(sortMembers(JSON.parse(json))) : json;
}

function sortMembers(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sortMembers);
  if (!isRecord(value)) return value;
  const names = Object.keys(value).sort();
  if (names.length === 0) return value;
  return Object.fromEntries(names.map((name) => [name, sortMembers(value[name])]));
}
