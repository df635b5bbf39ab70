import { Inject, Injectable } from '@nestjs/common';
// eslint-disable-next-line @typescript-eslint/ban-ts-comment -- it is meant for the declaration file
/** @ts-ignore Terminus is an optional peer, and a host without it must still type-check. */
import type { HealthIndicatorResult } from '@nestjs/terminus';
import { causeOf } from '../core/events.js';
import { withTimeout } from '../core/timeout.js';
import { IdempotencyStore } from '../ports/idempotency-store.js';
import type { ChosenStore } from '../stores/store-choice.js';
import { CHOSEN_STORE } from './store.providers.js';

/** Whatever the store's own timeout: an orchestrator gives a probe one second by default. */
const PROBE_TIMEOUT_MS = 750;

/**
 * Reports on the store in a Terminus health check, under `idempotency`. It never fails the check,
 * since an instance without its store can still serve every request that has no key.
 *
 * @example
 * this.health.check([() => this.idempotency.check()]);
 */
@Injectable()
export class IdempotencyHealthIndicator {
  private probing?: Promise<void>;

  /** @internal */
  constructor(
    private readonly store: IdempotencyStore,
    @Inject(CHOSEN_STORE) private readonly chosen: Pick<ChosenStore, 'isCustom'>,
  ) {}

  /** `ready` is false while the store is degraded, or can't take a key: then `cause` says why. */
  async check(): Promise<HealthIndicatorResult<'idempotency'>> {
    const { backend, shared, reason, degraded } = this.store.info;
    const cause = await withTimeout(this.probe(), PROBE_TIMEOUT_MS).then(() => undefined, causeOf);
    const ready = cause === undefined && !degraded;
    const report = { ready, backend, shared, reason, degraded, ...(cause && { cause }) };
    const { HealthIndicatorService } = await import('@nestjs/terminus');
    const indicator = new HealthIndicatorService().check('idempotency');
    // Terminus 11 has no state between up and down.
    const canDegrade = typeof indicator.degraded === 'function';
    return !ready && canDegrade ? indicator.degraded(report) : indicator.up(report);
  }

  /** Health routes are open to all, so checks that overlap share one probe. */
  private probe(): Promise<void> {
    return (this.probing ??= this.store
      .ping()
      .catch((error: unknown) => {
        // Only the built-in stores are known to keep credentials out of their errors.
        throw this.chosen.isCustom ? new Error('the store does not answer') : error;
      })
      .finally(() => (this.probing = undefined)));
  }
}
