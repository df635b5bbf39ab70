import type { ExecutionContext } from '@nestjs/common';
import { SSE_METADATA } from '@nestjs/common/constants.js';

export const ROUTE_POLICY = 'onceward:policy';

/** What a route's decorators ask for. `listed` follows `IDEMPOTENCY_AUTO_METHODS`. */
export interface RoutePolicy {
  readonly keys: 'listed' | 'optional' | 'required' | 'ignored';
  readonly secret: boolean;
  readonly ttlMs?: number;
}

const UNMARKED: RoutePolicy = { keys: 'listed', secret: false };
const IGNORED: RoutePolicy = { keys: 'ignored', secret: false };

export function isRead(method: string): boolean {
  return method === 'GET' || method === 'HEAD' || method === 'OPTIONS';
}

/** Reads each route's metadata once. Controllers can inherit a handler, so both are the key. */
export class RoutePolicies {
  private readonly byController = new WeakMap<object, Map<object, RoutePolicy>>();

  of(context: ExecutionContext): RoutePolicy {
    const controller = context.getClass();
    const handler = context.getHandler();
    return this.byController.get(controller)?.get(handler) ?? this.read(controller, handler);
  }

  private read(controller: object, handler: object): RoutePolicy {
    const marked = (holder: object): RoutePolicy | undefined =>
      Reflect.getMetadata(ROUTE_POLICY, holder) as RoutePolicy | undefined;
    const inherited = marked(controller) ?? UNMARKED;
    const own = marked(handler) ?? inherited;
    const policy = Reflect.hasMetadata(SSE_METADATA, handler)
      ? IGNORED
      : { ...own, secret: own.secret || inherited.secret };
    const policies = this.byController.get(controller) ?? new Map<object, RoutePolicy>();
    this.byController.set(controller, policies.set(handler, policy));
    return policy;
  }
}
