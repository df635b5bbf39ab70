import { optionProblems, type Check } from '../settings/option-checks.js';

/** Short enough for any database's index. */
const MAX_NAME_LENGTH = 255;

/** A topic or a group, which must come back from the database as it went in. */
export const aName: Check = (value) =>
  typeof value === 'string' &&
  value !== '' &&
  value.length <= MAX_NAME_LENGTH &&
  value.isWellFormed() &&
  !value.includes('\0')
    ? undefined
    : `text of 1 to ${MAX_NAME_LENGTH} characters, with no NUL or lone surrogate`;

export function aWholeNumber(least: number, most: number): Check {
  return (value) =>
    Number.isInteger(value) && Number(value) >= least && Number(value) <= most
      ? undefined
      : `a whole number from ${least} to ${most}`;
}

export function problemsWith(
  subject: string,
  options: unknown,
  checks: Record<string, Check>,
): string[] {
  return optionProblems(subject, options, checks, { showsValues: true });
}

/** Unlike an option, it may not be left out. */
export function topicProblems(subject: string, topic: unknown): string[] {
  return problemsWith(subject, { topic: topic ?? null }, { topic: aName });
}

export function refuse(problems: readonly string[]): void {
  if (problems.length > 0) throw new TypeError(problems.join('\n'));
}
