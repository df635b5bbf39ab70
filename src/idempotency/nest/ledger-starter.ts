import { Inject, Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { lifecycleOf, type LedgerLifecycle } from '../ports/ledger-lifecycle.js';
import { IDEMPOTENCY_OPTIONS, type IdempotencyOptions } from '../settings/idempotency.options.js';

/** Starts and stops a ledger that owns its connections, as `PgLedger` does. */
@Injectable()
export class LedgerStarter implements OnModuleInit, OnApplicationShutdown {
  private readonly ledger?: LedgerLifecycle;

  constructor(
    @Inject(IDEMPOTENCY_OPTIONS) { receipts }: IdempotencyOptions,
    private readonly modules: ModulesContainer,
  ) {
    this.ledger = lifecycleOf(receipts);
  }

  async onModuleInit(): Promise<void> {
    await this.ledger?.start(
      [...this.modules.values()]
        .flatMap(({ providers, controllers }) => [...providers.values(), ...controllers.values()])
        .map(({ instance }) => instance),
    );
  }

  async onApplicationShutdown(): Promise<void> {
    await this.ledger?.stop();
  }
}
