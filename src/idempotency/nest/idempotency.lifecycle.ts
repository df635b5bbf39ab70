import {
  Inject,
  Injectable,
  type BeforeApplicationShutdown,
  type OnApplicationBootstrap,
  type OnApplicationShutdown,
  type OnModuleInit,
} from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { Engine } from '../core/engine.js';
import { LockManager } from '../core/lock-manager.js';
import { ReceiptPurger } from '../core/receipt-purger.js';
import { becomesTrue } from '../core/timeout.js';
import type { ReceiptLedger } from '../ledger/receipt-ledger.js';
import { IdempotencyStore } from '../ports/idempotency-store.js';
import { IDEMPOTENCY_OPTIONS, type IdempotencyOptions } from '../settings/idempotency.options.js';
import { ResolvedSettings } from '../settings/resolved-settings.js';
import { HttpTransport } from '../transports/http/http.transport.js';
import { Activity } from './activity.js';

/** How long each step of a shutdown waits for keyed work, whose clients may have gone. */
const SHUTDOWN_WAIT_MS = 10_000;
const STOP_SIGNALS = ['SIGTERM', 'SIGINT'] as const;

/** Starts the ledger and its purge, and closes it and the store only after the last answer is saved. */
@Injectable()
export class IdempotencyLifecycle
  implements OnModuleInit, OnApplicationBootstrap, BeforeApplicationShutdown, OnApplicationShutdown
{
  private readonly ledger?: ReceiptLedger;
  private readonly purger?: ReceiptPurger;

  constructor(
    @Inject(IDEMPOTENCY_OPTIONS) { receipts }: IdempotencyOptions,
    private readonly settings: ResolvedSettings,
    private readonly modules: ModulesContainer,
    private readonly store: IdempotencyStore,
    private readonly engine: Engine,
    private readonly locks: LockManager,
    private readonly activity: Activity,
    private readonly http: HttpTransport,
  ) {
    this.ledger = receipts;
    this.purger = receipts && new ReceiptPurger(receipts, () => settings.live().dataTtl, activity);
  }

  async onModuleInit(): Promise<void> {
    await this.ledger?.start?.({
      providers: [...this.modules.values()]
        .flatMap(({ providers, controllers }) => [...providers.values(), ...controllers.values()])
        .map(({ instance }) => instance),
      keyspace: this.settings.atBoot.keyspace,
      logError: (message) => this.activity.error(message),
    });
  }

  onApplicationBootstrap(): void {
    this.purger?.start();
    // First and once, so that a library which exits if it is the only listener still does.
    for (const signal of STOP_SIGNALS) process.prependOnceListener(signal, this.onSignal);
  }

  /** Without `enableShutdownHooks()`, a signal would kill work between its commit and its save. */
  private readonly onSignal = (signal: NodeJS.Signals): void => {
    if (process.listenerCount(signal) > 0) return;
    this.http.draining = true;
    void this.idle().then(() => {
      process.kill(process.pid, signal);
      // A container's first process ignores a signal that it has no listener for.
      this.http.draining = false;
    });
  };

  /** Hosts close their databases in the last step, and running requests still need them. */
  async beforeApplicationShutdown(): Promise<void> {
    await Promise.all([this.purger?.stop(), this.idle()]);
  }

  async onApplicationShutdown(): Promise<void> {
    for (const signal of STOP_SIGNALS) process.off(signal, this.onSignal);
    this.engine.stopWaiting();
    await this.idle();
    await this.locks.close();
    await this.store.close();
    await this.ledger?.stop?.();
    this.activity.complete();
  }

  private idle(): Promise<boolean> {
    return becomesTrue(() => this.activity.keysInFlight === 0, SHUTDOWN_WAIT_MS);
  }
}
