import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import type { Selector } from '../core/policy.js';
import { idempotentProblems, type IdempotentOptions } from '../settings/idempotent-options.js';
import { IdempotencySetupError } from '../settings/setup.error.js';
import { parseDuration } from '../settings/values.js';
import { keyInForce } from '../transports/attempts.js';
import { Marked, SKIPPED } from '../transports/marking.js';
import { interceptWithoutGlobals } from './idempotency.interceptor.js';

/**
 * Runs a route, a GraphQL mutation or a message handler once for each key, whatever
 * `IDEMPOTENCY_AUTO_METHODS` says. On a class it holds for each of them; a handler's own decorator
 * replaces its class's, except that `secret` stays on.
 * For example, `@Idempotent({ required: true, ttl: '7d' })`.
 */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- a decorator can't see its handler's types
export function Idempotent<Subject = any>(
  options: IdempotentOptions<Subject> = {},
): ClassDecorator & MethodDecorator {
  return (target: object, method?: string | symbol, descriptor?: PropertyDescriptor) => {
    const type = typeof target === 'function' ? target : target.constructor;
    const name = method === undefined ? type.name : `${type.name}.${String(method)}`;
    const problems = idempotentProblems(`@Idempotent() on ${name}`, options);
    if (problems.length > 0) throw new IdempotencySetupError(problems);

    const { required, ttl, secret = false, ...rest } = options as IdempotentOptions<unknown>;
    const key: Selector | undefined = rest.key?.bind(options);
    Marked({
      ...rest,
      key,
      keys: required ? 'required' : 'optional',
      releasesOn4xx: key !== undefined,
      ttlMs: ttl === undefined ? undefined : parseDuration(ttl),
      secret,
    })(target, method ?? '', descriptor ?? {});
    interceptWithoutGlobals(type);
  };
}

/** Ignores keys on this handler or class: for sign-in, and whatever must never be replayed. */
export function SkipIdempotency(): ClassDecorator & MethodDecorator {
  return Marked(SKIPPED);
}

/**
 * Gives a handler the key in force, sent or generated, or `undefined`. For another service, prefer
 * `IdempotencyService.keyFor`, whose key no other caller has.
 */
export function IdempotencyKey(): ParameterDecorator {
  return keyParameter();
}

/** Which of a handler's arguments carries the key: the request, the context or the field's info. */
const CARRIERS: Partial<Record<string, number>> = { http: 0, rpc: 1, graphql: 3 };

const keyParameter = createParamDecorator((_: unknown, context: ExecutionContext) =>
  keyInForce(context.getArgByIndex(CARRIERS[context.getType()] ?? 0)),
);
