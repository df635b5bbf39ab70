import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import type { Request } from 'express';
import { retention } from '../settings/formats.js';
import type { Duration } from '../settings/settings.js';
import { IdempotencySetupError } from '../settings/setup.error.js';
import { markForOpenApi } from '../transports/http/openapi.js';
import { keyInForce } from '../transports/http/request-key.js';
import { ROUTE_POLICY, type RoutePolicy } from '../transports/http/route-policy.js';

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
export function Idempotent(options: IdempotentOptions = {}): ClassDecorator & MethodDecorator {
  const { required = false, secret = false, ttl } = options;
  const ttlMs = typeof ttl === 'string' ? retention.parse(ttl) : undefined;
  if (ttl !== undefined && ttlMs === undefined) {
    throw new IdempotencySetupError([
      `The ttl of @Idempotent() must be ${retention.expected}, not ${JSON.stringify(ttl)}`,
    ]);
  }
  return withPolicy({ keys: required ? 'required' : 'optional', secret, ttlMs });
}

/** Ignores keys on this route or controller: for sign-in, and whatever must never be replayed. */
export function SkipIdempotency(): ClassDecorator & MethodDecorator {
  return withPolicy({ keys: 'ignored', secret: false });
}

/**
 * Gives a handler the key in force, sent or generated, or `undefined`. Pass it on to the next
 * service, so that an effect outside your database happens once too.
 */
export function IdempotencyKey(): ParameterDecorator {
  return keyParameter();
}

const keyParameter = createParamDecorator((_: unknown, context: ExecutionContext) =>
  context.getType() === 'http' ? keyInForce(context.getArgByIndex<Request>(0)) : undefined,
);

function withPolicy(policy: RoutePolicy): ClassDecorator & MethodDecorator {
  return (target: object, _name?: string | symbol, descriptor?: PropertyDescriptor) => {
    const holder = (descriptor?.value as object | undefined) ?? target;
    Reflect.defineMetadata(ROUTE_POLICY, policy, holder);
    markForOpenApi(holder, policy);
  };
}
