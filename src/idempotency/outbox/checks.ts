import { types } from 'node:util';
import { WORK_TOPIC_PREFIX } from '../ports/work-table.js';
import { Is, IsFunction, IsWholeNumber, optionProblems } from '../settings/validation.js';

export const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

/** Short enough for any database's index. */
const MAX_NAME_LENGTH = 255;

/** A topic or a group, which must come back from the database as it went in. */
function IsName(): PropertyDecorator {
  return Is(
    `text of 1 to ${MAX_NAME_LENGTH} characters, with no NUL or lone surrogate`,
    (value) =>
      typeof value === 'string' &&
      value !== '' &&
      value.length <= MAX_NAME_LENGTH &&
      value.isWellFormed() &&
      !value.includes('\0'),
  );
}

const LONGEST_DELAY_MS = 365 * 86_400_000;
export const DELAY_RULE = 'a number of milliseconds, from 0 to a year';

export function isDelay(ms: unknown): ms is number {
  return typeof ms === 'number' && ms >= 0 && ms <= LONGEST_DELAY_MS;
}

export class AddRules {
  @Is('a valid Date from 1970 on', (value) => types.isDate(value) && value.getTime() >= 0)
  at: unknown;

  @IsName() group: unknown;
  @IsName() tenantId: unknown;
}

export class PageRules {
  @Is(
    `a name that doesn't start with ${WORK_TOPIC_PREFIX}`,
    (value) => !String(value).startsWith(WORK_TOPIC_PREFIX),
  )
  @IsName()
  topic: unknown;

  @IsName() tenantId: unknown;
  @Is('a UUID', (value) => typeof value === 'string' && UUID.test(value)) id: unknown;
  @Is('true or false', (value) => typeof value === 'boolean') oldestFirst: unknown;
  @IsWholeNumber(1, 200) limit: unknown;
  @IsWholeNumber(0, Number.MAX_SAFE_INTEGER) offset: unknown;
}

export class RetryRules {
  @IsWholeNumber(1, 1_000_000) attempts: unknown;
  @IsFunction() retryDelayMs: unknown;
}

export class HandlerRules extends RetryRules {
  @IsWholeNumber(1, 1_000_000) concurrency: unknown;
}

/** Unlike an option, it may not be left out. */
export function topicProblems(subject: string, topic: unknown): string[] {
  return optionProblems(subject, { topic: topic ?? null }, PageRules);
}

export function refuse(problems: readonly string[]): void {
  if (problems.length > 0) throw new TypeError(problems.join('\n'));
}
