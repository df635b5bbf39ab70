import { Injectable } from '@nestjs/common';
import { HealthIndicatorService, type HealthIndicatorResult } from '@nestjs/terminus';
import { IdempotencyStore } from '../stores/idempotency-store.js';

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
  constructor(
    private readonly store: IdempotencyStore,
    private readonly indicators: HealthIndicatorService,
  ) {}

  /** `ready` is false while the store is degraded or isn't answering. */
  async check(): Promise<HealthIndicatorResult<'idempotency'>> {
    const { backend, shared, reason, degraded } = this.store.info;
    const answering = await this.store.ping().then(
      () => true,
      () => false,
    );
    const report = { ready: answering && !degraded, backend, shared, reason, degraded };
    const indicator = this.indicators.check('idempotency');
    // Terminus 11 has no state between up and down.
    const canDegrade = typeof indicator.degraded === 'function';
    return !report.ready && canDegrade ? indicator.degraded(report) : indicator.up(report);
  }
}
