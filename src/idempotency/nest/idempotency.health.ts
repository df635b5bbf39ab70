import { Injectable } from '@nestjs/common';
// eslint-disable-next-line @typescript-eslint/ban-ts-comment -- it is meant for the declaration file
/** @ts-ignore Terminus is an optional peer, and a host without it must still type-check. */
import type { HealthIndicatorResult } from '@nestjs/terminus';
import { IdempotencyStore } from '../ports/idempotency-store.js';

/**
 * Reports on the store in a Terminus health check, under `idempotency`. It never fails the check,
 * since an instance without its store can still serve every request that has no key.
 *
 * @example
 * this.health.check([() => this.idempotency.check()]);
 */
@Injectable()
export class IdempotencyHealthIndicator {
  /** @internal */
  constructor(private readonly store: IdempotencyStore) {}

  /** `ready` is false while the store is degraded or isn't answering. */
  async check(): Promise<HealthIndicatorResult<'idempotency'>> {
    const { backend, shared, reason, degraded } = this.store.info;
    const answering = await this.store.ping().then(
      () => true,
      () => false,
    );
    const report = { ready: answering && !degraded, backend, shared, reason, degraded };
    const { HealthIndicatorService } = await import('@nestjs/terminus');
    const indicator = new HealthIndicatorService().check('idempotency');
    // Terminus 11 has no state between up and down.
    const canDegrade = typeof indicator.degraded === 'function';
    return !report.ready && canDegrade ? indicator.degraded(report) : indicator.up(report);
  }
}
