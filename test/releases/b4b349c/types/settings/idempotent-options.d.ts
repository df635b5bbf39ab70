import { type Check } from './option-checks.js';
import type { Duration } from './settings.js';
/** The options of `@Idempotent()` that `forRoot` also takes, as defaults for HTTP routes. */
export interface RouteDefaults<Subject = any> {
  /**
   * Where the key is, in place of the `Idempotency-Key` header. It gets the request, a mutation's
   * arguments or a message's payload; for the last two, their context as well.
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
  /** What a repeat must match: nothing, the whole body whatever its size, or the value returned. */
  compare?: false | 'whole' | ((subject: Subject, context: any) => unknown);
  /** Commit by `IdempotencyService.step`, with no transaction around the handler. Needs a ledger. */
  steps?: boolean;
}
export declare const aBoolean: Check;
export declare const aTtl: Check;
export declare const ROUTE_DEFAULT_CHECKS: Record<keyof RouteDefaults, Check>;
/** A line for each fault. `subject` begins each, such as `@Idempotent() on Orders.create`. */
export declare function idempotentProblems(subject: string, options: IdempotentOptions): string[];
export declare function statusConflicts(
  subject: string,
  lists: Omit<RouteDefaults, 'key'>,
): string[];
