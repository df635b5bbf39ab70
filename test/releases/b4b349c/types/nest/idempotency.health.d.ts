/** @ts-ignore Terminus is an optional peer, and a host without it must still type-check. */
import type { HealthIndicatorResult } from '@nestjs/terminus';
/**
 * Reports on the store in a Terminus health check, under `idempotency`. It never fails the check,
 * since an instance without its store can still serve every request that has no key.
 *
 * @example
 * this.health.check([() => this.idempotency.check()]);
 */
export declare class IdempotencyHealthIndicator {
  private readonly store;
  private probing?;
  /** `ready` is false while the store is degraded, or can't take a key: then `cause` says why. */
  check(): Promise<HealthIndicatorResult<'idempotency'>>;
  /** Health routes are open to all, so checks that overlap share one probe. */
  private probe;
}
