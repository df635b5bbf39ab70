import { NAME_EXPECTED, readKeyValue } from '../core/key.js';
import { retention } from './formats.js';
import { aFunction, optionProblems, type Check } from './option-checks.js';
import type { Duration } from './settings.js';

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

export const aBoolean: Check = (value) =>
  typeof value === 'boolean' ? undefined : 'true or false';

export const aTtl: Check = (value) =>
  typeof value === 'string' && retention.parse(value) ? undefined : retention.expected;

const statuses: Check = (value) =>
  Array.isArray(value) && value.every(isClientError)
    ? undefined
    : 'a list of statuses from 400 to 499, such as [429]';

export const ROUTE_DEFAULT_CHECKS: Record<keyof RouteDefaults, Check> = {
  key: aFunction,
  retryOn: statuses,
  commitOn: statuses,
};

const CHECKS: Record<keyof IdempotentOptions, Check> = {
  ...ROUTE_DEFAULT_CHECKS,
  required: aBoolean,
  ttl: aTtl,
  secret: aBoolean,
  guests: aBoolean,
  steps: aBoolean,
  scope: (value) =>
    typeof value === 'function' || (typeof value === 'string' && readKeyValue(value).kind === 'key')
      ? undefined
      : `a function, or ${NAME_EXPECTED}`,
  compare: (value) =>
    value === false || value === 'whole' || typeof value === 'function'
      ? undefined
      : "false, 'whole' or a function",
};

/** A line for each fault. `subject` begins each, such as `@Idempotent() on Orders.create`. */
export function idempotentProblems(subject: string, options: IdempotentOptions): string[] {
  const problems = optionProblems(subject, options, CHECKS, { showsValues: true });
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
