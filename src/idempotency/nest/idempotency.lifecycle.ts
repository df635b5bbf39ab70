import {
  Inject,
  Injectable,
  type BeforeApplicationShutdown,
  type OnApplicationBootstrap,
  type OnApplicationShutdown,
} from '@nestjs/common';
import { Activity } from './activity.js';
import { KeyHolder } from '../core/key-holder.js';
import { IDEMPOTENCY_OPTIONS } from './idempotency.module-definition.js';
import type { IdempotencyOptions } from '../settings/idempotency.options.js';
import { ReceiptPurger } from '../core/receipt-purger.js';
import { ResolvedSettings } from '../settings/resolved-settings.js';
import { IdempotencyStore } from '../ports/idempotency-store.js';

/** How long each step of a shutdown waits for keyed requests, whose clients may have gone. */
const SHUTDOWN_WAIT_MS = 10_000;

/** Starts the purge of receipts, and closes the store only after the last answer is saved. */
@Injectable()
export class IdempotencyLifecycle
  implements OnApplicationBootstrap, BeforeApplicationShutdown, OnApplicationShutdown
{
  private readonly purger?: ReceiptPurger;

  constructor(
    @Inject(IDEMPOTENCY_OPTIONS) { receipts }: IdempotencyOptions,
    settings: ResolvedSettings,
    private readonly store: IdempotencyStore,
    private readonly holder: KeyHolder,
    private readonly activity: Activity,
  ) {
    this.purger = receipts && new ReceiptPurger(receipts, () => settings.live().dataTtl, activity);
  }

  onApplicationBootstrap(): void {
    this.purger?.start();
  }

  /** Hosts close their databases in the last step, and running requests still need them. */
  async beforeApplicationShutdown(): Promise<void> {
    await Promise.all([this.purger?.stop(), this.activity.idle(SHUTDOWN_WAIT_MS)]);
  }

  async onApplicationShutdown(): Promise<void> {
    await this.activity.idle(SHUTDOWN_WAIT_MS);
    await this.holder.close();
    await this.store.close();
    this.activity.complete();
  }
}
