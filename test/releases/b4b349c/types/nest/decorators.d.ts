import { type IdempotentOptions } from '../settings/idempotent-options.js';
/**
 * Runs a route, a GraphQL mutation or a message handler once for each key, whatever
 * `IDEMPOTENCY_AUTO_METHODS` says. On a class it holds for each of them; a handler's own decorator
 * replaces its class's, except that `secret` stays on.
 * For example, `@Idempotent({ required: true, ttl: '7d' })`.
 */
export declare function Idempotent<Subject = any>(
  options?: IdempotentOptions<Subject>,
): ClassDecorator & MethodDecorator;
/** Ignores keys on this handler or class: for sign-in, and whatever must never be replayed. */
export declare function SkipIdempotency(): ClassDecorator & MethodDecorator;
/**
 * Gives a handler the key in force, sent or generated, or `undefined`. For another service, prefer
 * `IdempotencyService.keyFor`, whose key no other caller has.
 */
export declare function IdempotencyKey(): ParameterDecorator;
