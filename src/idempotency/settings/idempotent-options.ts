import { IsBoolean } from 'class-validator';
import { NAME_EXPECTED, readKeyValue } from '../core/key.js';
import type { Duration } from './settings.js';
import { Is, IsDuration, IsFunction, MAX_DAYS, mustBe, optionProblems } from './validation.js';

/* eslint-disable @typescript-eslint/no-explicit-any -- a decorator can't see its handler's types */

/** The options of `@Idempotent()` that `forRoot` also takes, as defaults for HTTP routes. */
export interface RouteDefaults<Subject = any> {
  /**
   * Where the key is, in place of the `Idempotency-Key` header. It gets the request, a mutation's
   * arguments or a message's payload; for the last two, their context as well. Where a
   * decorator gives it, a 4xx that is not in `commitOn` releases the key.
   */
  key?(subject: Subject, context: any): string | number | bigint | string[] | null | undefined;
  /** 4xx statuses that release the key as a 5xx does, such as 408 and 429. None by default. */
  retryOn?: readonly number[];
  /** 4xx statuses that keep the route's writes, such as the record of a declined card. */
  commitOn?: readonly number[];
}

/** How one handler, or each handler of a class, treats keys. */
export interface IdempotentOptions<Subject = any> extends RouteDefaults<Subject> {
  /** Refuse a write that has no key, with `key_required`. */
  required?: boolean;
  /** How long the answer is replayed, in place of `IDEMPOTENCY_DATA_TTL`. */
  ttl?: Duration;
  /**
   * The answer holds a secret: always seal it, and never show it to admins. Without
   * `IDEMPOTENCY_SECRETS` to seal it with, it isn't kept, and a repeat gets 410.
   */
  secret?: boolean;
  /** Whose key it is, in place of the signed-in user: `'stripe'`, or a cart's id. The tenant stays. */
  scope?: string | ((subject: Subject, context: any) => string | number | undefined);
  /** Honour a key that has no caller. It is then the only secret, so it needs 22 characters. */
  guests?: boolean;
  /** What a repeat must match: nothing, the body even past `maxComparedBody`, or the value returned. */
  compare?: false | 'whole' | ((subject: Subject, context: any) => unknown);
  /** Commit by `IdempotencyService.step`, with no transaction around the handler. Needs a ledger. */
  steps?: boolean;
}

function IsStatusList(): PropertyDecorator {
  return Is(
    'a list of statuses from 400 to 499, such as [429]',
    (value) => Array.isArray(value) && value.every(isClientError),
  );
}

export class RouteDefaultRules implements Record<keyof RouteDefaults, unknown> {
  @IsFunction() key: unknown;
  @IsStatusList() retryOn: unknown;
  @IsStatusList() commitOn: unknown;
}

class IdempotentRules
  extends RouteDefaultRules
  implements Record<keyof IdempotentOptions, unknown>
{
  @IsBoolean(mustBe('true or false')) required: unknown;
  @IsDuration(MAX_DAYS.retention, '24h') ttl: unknown;
  @IsBoolean(mustBe('true or false')) secret: unknown;
  @IsBoolean(mustBe('true or false')) guests: unknown;
  @IsBoolean(mustBe('true or false')) steps: unknown;

  @Is(
    `a function, or ${NAME_EXPECTED}`,
    (value) =>
      typeof value === 'function' ||
      (typeof value === 'string' && readKeyValue(value).kind === 'key'),
  )
  scope: unknown;

  @Is(
    "false, 'whole' or a function",
    (value) => value === false || value === 'whole' || typeof value === 'function',
  )
  compare: unknown;
}

/** A line for each fault. `subject` begins each, such as `@Idempotent() on Orders.create`. */
export function idempotentProblems(subject: string, options: IdempotentOptions): string[] {
  const problems = optionProblems(subject, options, IdempotentRules);
  return problems.length > 0 ? problems : statusConflicts(subject, options);
}

export function statusConflicts(subject: string, lists: Omit<RouteDefaults, 'key'>): string[] {
  const both = lists.retryOn?.filter((status) => lists.commitOn?.includes(status)) ?? [];
  if (both.length === 0) return [];
  return [`${subject} has ${both.join(', ')} in both retryOn and commitOn: keep one of them`];
}

function isClientError(status: unknown): boolean {
  return Number.isInteger(status) && Number(status) >= 400 && Number(status) <= 499;
}
