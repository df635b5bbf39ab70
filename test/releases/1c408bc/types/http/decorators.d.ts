import type { Duration } from '../settings/settings.js';
/** How one route, or each route of a controller, treats keys. */
export interface IdempotentOptions {
  /** Refuse a write that sends no key, with 400 `key_required`. */
  required?: boolean;
  /** How long the answer is replayed, in place of `IDEMPOTENCY_DATA_TTL`. */
  ttl?: Duration;
  /**
   * The answer holds a secret: always seal it, and never show it to admins. Without
   * `IDEMPOTENCY_SECRETS` to seal it with, it isn't kept, and a repeat gets 410.
   */
  secret?: boolean;
}
/**
 * Honours keys on this route or controller, whatever `IDEMPOTENCY_AUTO_METHODS` says.
 * A route's own decorator replaces its controller's, except that `secret` stays on.
 * For example, `@Idempotent({ required: true, ttl: '7d' })`.
 */
export declare function Idempotent(options?: IdempotentOptions): ClassDecorator & MethodDecorator;
/** Ignores keys on this route or controller: for sign-in, and whatever must never be replayed. */
export declare function SkipIdempotency(): ClassDecorator & MethodDecorator;
/**
 * Gives a handler the key in force, sent or generated, or `undefined`. Pass it on to the next
 * service, so that an effect outside your database happens once too.
 */
export declare function IdempotencyKey(): ParameterDecorator;
