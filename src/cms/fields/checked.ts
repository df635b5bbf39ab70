import { isStorable } from '../platform/validation/storable-text.js';

/** Why a value is refused. `reason` completes a sentence that starts with the field's name. */
export interface Refused {
  kind: 'refused';
  code: string;
  reason: string;
  /** The place inside the value, such as `.2.image`. */
  path?: string;
  /** Further refusals of the same value. */
  others?: Refused[];
}

export type Checked<T> = { kind: 'accepted'; value: T } | Refused;

export const accept = <T>(value: T): Checked<T> => ({ kind: 'accepted', value });

export const refuse = (code: string, reason: string): Refused => ({
  kind: 'refused',
  code,
  reason,
});

export const wrongType = (expected: string): Refused =>
  refuse('invalid_type', `must be ${expected}`);

export const OUT_OF_RANGE = refuse(
  'out_of_range',
  'must not hold a number that a double would change: send it as text',
);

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
