import { Global, Module } from '@nestjs/common';
import { Outbox } from '../../idempotency/index.js';
import { OutboxHost, standaloneOutboxProviders } from '../../idempotency/internal.js';
import { Database } from '../platform/database/database.js';
import { outboxTableOf } from './outbox-table.js';

/** The default of `IDEMPOTENCY_LOCK_TTL`, which is not read without that feature. */
const LEASE_TTL_MS = 30_000;

/** `IdempotencyModule` brings the outbox. Where that is left out, this takes its place. */
@Global()
@Module({
  providers: [
    ...standaloneOutboxProviders,
    {
      provide: OutboxHost,
      inject: [Database],
      useFactory: (database: Database): OutboxHost => ({
        ledger: {
          outbox: outboxTableOf(database),
          transactionEnd: () => database.transactionEnd(),
        },
        leaseTtlMs: () => LEASE_TTL_MS,
      }),
    },
  ],
  exports: [Outbox],
})
export class StandaloneOutboxModule {}
