// A replica with one workflow. As `abandon` it dies in the first one's call; as `resume` it finishes `count`.
import 'reflect-metadata';
import { Inject, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type * as Onceward from '../../src/idempotency/index.js';
import type * as OncewardPg from '../../src/idempotency/pg/index.js';

export interface Resumed {
  readonly seconds: number;
  /** The most that it kept, after a full collection, at each tenth of the way. */
  readonly heapAndBuffers: number;
}

const [role, connectionString, countText] = process.argv.slice(2);
const count = Number(countText);
const built = (path: string): Promise<unknown> =>
  import(new URL(`../../dist/idempotency/${path}`, import.meta.url).href);
const onceward = (await built('index.js')) as typeof Onceward;
const { IdempotencyModule, IdempotencyService, Workflow } = onceward;
const { PgLedger } = (await built('pg/index.js')) as typeof OncewardPg;

const ledger = new PgLedger({ connectionString });
let [startedAt, finished, heapAndBuffers] = [0, 0, 0];

class Checkout {
  @Inject(IdempotencyService) private readonly once!: Onceward.IdempotencyService;

  @Workflow('checkout')
  async pay(): Promise<void> {
    startedAt ||= performance.now();
    const write = (step: string) => async (): Promise<void> => {
      await ledger.pool.query('insert into effects values ($1, $2)', [
        step,
        this.once.keyFor(step),
      ]);
    };
    await this.once.step('reserve', write('reserve'));
    await this.once.call('charge', () => role === 'abandon' && process.exit());
    await this.once.step('confirm', write('confirm'));
    if (++finished % (count / 10) === 0) void measure(finished === count);
  }
}

async function measure(isLast: boolean): Promise<void> {
  globalThis.gc?.();
  const { heapUsed, external } = process.memoryUsage();
  heapAndBuffers = Math.max(heapAndBuffers, heapUsed + external);
  if (!isLast) return;
  await ledger.outside(() => app.close());
  const seconds = (performance.now() - startedAt) / 1000;
  process.send?.({ seconds, heapAndBuffers } satisfies Resumed);
}

const store = 'database';
@Module({
  imports: [IdempotencyModule.forRoot({ receipts: ledger, store })],
  providers: [Checkout],
})
class AppModule {}
const app = await NestFactory.createApplicationContext(AppModule, { logger: ['error', 'warn'] });
if (role === 'abandon') await app.get(Checkout).pay();
