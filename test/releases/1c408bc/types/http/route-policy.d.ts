import type { ExecutionContext } from '@nestjs/common';
export declare const ROUTE_POLICY = 'onceward:policy';
/** What a route's decorators ask for. `listed` follows `IDEMPOTENCY_AUTO_METHODS`. */
export interface RoutePolicy {
  readonly keys: 'listed' | 'optional' | 'required' | 'ignored';
  readonly secret: boolean;
  readonly ttlMs?: number;
}
export declare function isRead(method: string): boolean;
/** Reads each route's metadata once. Controllers can inherit a handler, so both are the key. */
export declare class RoutePolicies {
  private readonly byController;
  of(context: ExecutionContext): RoutePolicy;
  private read;
}
