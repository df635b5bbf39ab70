import type { FieldError } from '../errors/validation-failed.js';

/** PostgreSQL refuses a NUL, and half a surrogate pair has no form in UTF-8. */
const UNSTORABLE = /[\0\p{Surrogate}]/u;

export function isStorable(text: string): boolean {
  return !UNSTORABLE.test(text);
}

/** The first text in a JSON value, member names included, that no database could keep as it is. */
export function findUnstorableText(value: unknown, field: string): FieldError | undefined {
  if (typeof value === 'string') return isStorable(value) ? undefined : unstorable(field);
  if (typeof value !== 'object' || value === null) return undefined;

  for (const [name, member] of Object.entries(value)) {
    const path = field ? `${field}.${name}` : name;
    const found = isStorable(name) ? findUnstorableText(member, path) : unstorable(path);
    if (found) return found;
  }
  return undefined;
}

function unstorable(field: string): FieldError {
  const message = `${field} must not contain a NUL character or half a surrogate pair`;
  return { field, message, code: 'invalid_text' };
}
