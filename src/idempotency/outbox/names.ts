import { inspect } from 'node:util';

/** Short enough for any database's index. */
const MAX_NAME_LENGTH = 255;

export const A_NAME = `text of 1 to ${MAX_NAME_LENGTH} characters, with no NUL or lone surrogate`;

/** Whether a topic or a group would come back from the database as it went in. */
export function isName(value: unknown): value is string {
  if (typeof value !== 'string' || value === '' || value.length > MAX_NAME_LENGTH) return false;
  return value.isWellFormed() && !value.includes('\0');
}

export function mustBe(what: string, expected: string, value: unknown): string {
  const shown = inspect(value, { depth: 0, maxStringLength: 40, breakLength: Infinity });
  return `${what} must be ${expected}, not ${shown}`;
}

export function unknownOptions(owner: string, options: object, known: readonly string[]): string[] {
  return Object.keys(options)
    .filter((name) => !known.includes(name))
    .map((name) => `${owner} has no option ${JSON.stringify(name)}. It has: ${known.join(', ')}`);
}
