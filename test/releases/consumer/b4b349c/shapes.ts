// As `../shapes.ts`, for `run`, steps, the outbox, the stores' helpers and `PgLedger`.
import type * as Now from '@onceward/nestjs';
import type * as NowPg from '@onceward/nestjs/pg';
import type * as NowTesting from '@onceward/nestjs/testing';
import type * as Then from '@released/index';
import type * as ThenPg from '@released/pg/index';
import type * as ThenTesting from '@released/testing/index';
import type { Fits, Public, Taken } from '../fits.js';

// Two copies of a conditional type can't be compared while it is generic, so these take a sample.
type Sample = { at: Date; lines: { total: number }[]; note?: string };
export declare const now: Now.IdempotencyService;
export declare const then: Then.IdempotencyService;
type NowMethods = [
  typeof now.run<Sample>,
  typeof now.step<Sample>,
  typeof now.call<Sample>,
  typeof now.keyFor,
];
type ThenMethods = [
  typeof then.run<Sample>,
  typeof then.step<Sample>,
  typeof then.call<Sample>,
  typeof then.keyFor,
];

export type MadeByHosts = [
  Taken<Then.RunOptions, Now.RunOptions>,
  Taken<Then.OutboxAddOptions, Now.OutboxAddOptions>,
  Taken<Then.OutboxHandlerOptions, Now.OutboxHandlerOptions>,
  Taken<Then.OutboxTable, Now.OutboxTable>,
  Taken<Then.StoreDatabase, Now.StoreDatabase>,
  Taken<ThenPg.PgLedgerOptions, NowPg.PgLedgerOptions>,
  Taken<ThenTesting.LedgerProbes, NowTesting.LedgerProbes>,
  Taken<ThenTesting.OutboxContractOptions, NowTesting.OutboxContractOptions>,
  Fits<ConstructorParameters<typeof ThenPg.PgLedger>, ConstructorParameters<typeof NowPg.PgLedger>>,
];

export type GivenToHosts = [
  Fits<keyof Then.IdempotencyService, keyof Now.IdempotencyService>,
  Fits<NowMethods, ThenMethods>,
  Fits<Public<Now.Outbox>, Public<Then.Outbox>>,
  Fits<Now.OutboxMessage, Then.OutboxMessage>,
  Fits<Now.OutboxTable, Then.OutboxTable>,
  Fits<typeof Now.OutboxHandler, typeof Then.OutboxHandler>,
  Fits<typeof Now.keysTableSql, typeof Then.keysTableSql>,
  Fits<Parameters<typeof Then.redisStore>, Parameters<typeof Now.redisStore>>,
  Fits<Public<NowPg.PgLedger>, Public<ThenPg.PgLedger>>,
  Fits<typeof NowPg.PgLedger.sql, typeof ThenPg.PgLedger.sql>,
  Fits<NowPg.PgLedgerError, ThenPg.PgLedgerError>,
];
