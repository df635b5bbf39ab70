import type { FieldError } from '../errors/validation-failed.js';

const MAX_MEMBERS = 1000;
const MAX_VALUES = 10_000;

/**
 * Finds where a value outgrows every DTO. class-transformer takes quadratic time over an object's
 * members, and a megabyte of them would hold up the process for seconds.
 */
export function findExcessMembers(root: object): FieldError | undefined {
  const pending: [object, string][] = [[root, '']];
  let values = 0;
  for (const [value, path] of pending) {
    const count = Array.isArray(value) ? value.length : Object.keys(value).length;
    if (count > MAX_MEMBERS && !Array.isArray(value)) {
      return tooLong(path, `must have at most ${MAX_MEMBERS} members`);
    }
    values += count;
    if (values > MAX_VALUES) return tooLong(path, `takes the request over ${MAX_VALUES} values`);

    for (const [name, member] of Object.entries(value) as [string, unknown][]) {
      if (typeof member !== 'object' || member === null) continue;
      pending.push([member, path ? `${path}.${name}` : name]);
    }
  }
  return undefined;
}

function tooLong(path: string, reason: string): FieldError {
  const field = path || 'body';
  return { field, message: `${field} ${reason}`, code: 'too_long' };
}
