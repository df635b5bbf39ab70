// A process that works on a queue in PostgreSQL, for one turn each time that it is asked.
import 'reflect-metadata';
import { createRequire } from 'node:module';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import pg from 'pg';
import type * as Onceward from '../../src/idempotency/index.js';
import type * as OncewardPg from '../../src/idempotency/pg/index.js';

export type Queue = 'outbox' | 'graphile' | 'graphile-batched';

export interface RelayTurn {
  /** The turn is timed from its first message to this one. */
  readonly count: number;
  /** If given, the time runs on until this table is empty, since a queue may record work late. */
  readonly drains?: string;
}

export interface RelayResult {
  readonly perSecond: number;
  /** More than asked for are handled: the rest of a batch, and what comes while it stops. */
  readonly handled: number;
  readonly distinct: number;
  readonly failed: number;
  readonly heapAndBuffers: number;
}

interface Payload {
  readonly n: number;
  readonly fails?: boolean;
}

type Start = (handle: (payload: Payload) => void) => Promise<() => Promise<void>>;

interface Graphile {
  run(options: object): Promise<{ stop(): Promise<void> }>;
  Logger: new (factory: () => () => void) => object;
}

const [queue, connectionString, concurrencyText] = process.argv.slice(2) as [Queue, string, string];
const concurrency = Number(concurrencyText);

const built = (path: string): Promise<unknown> =>
  import(new URL(`../../dist/idempotency/${path}`, import.meta.url).href);

const startOutbox: Start = async (handle) => {
  const { IdempotencyModule, OutboxHandler } = (await built('index.js')) as typeof Onceward;
  const { PgLedger } = (await built('pg/index.js')) as typeof OncewardPg;
  class Handler {
    @OutboxHandler('bench', { concurrency })
    handle({ payload }: { payload: Payload }): void {
      handle(payload);
    }
  }
  const receipts = new PgLedger({ connectionString });
  const imports = [IdempotencyModule.forRoot({ receipts, store: 'memory' })];
  @Module({ imports, providers: [Handler] })
  class AppModule {}
  const app = await NestFactory.createApplicationContext(AppModule, { logger: ['error'] });
  return () => app.close();
};

const startGraphile: Start = async (handle) => {
  const requireThere = createRequire(new URL('../graphile/package.json', import.meta.url));
  const graphile = requireThere('graphile-worker') as Graphile;
  const batching = { localQueue: { size: 500 }, completeJobBatchDelay: 0, failJobBatchDelay: 0 };
  const worker = {
    connectionString,
    concurrentJobs: concurrency,
    // One of its connections only listens.
    maxPoolSize: concurrency + 1,
    ...(queue === 'graphile-batched' && batching),
  };
  const runner = await graphile.run({
    preset: { worker },
    taskList: { bench: handle },
    logger: new graphile.Logger(() => () => undefined),
    noHandleSignals: true,
  });
  return () => runner.stop();
};

async function takeTurn({ count, drains }: RelayTurn): Promise<RelayResult> {
  const observer = new pg.Client({ connectionString });
  await observer.connect();
  const seen: number[] = [];
  let failed = 0;
  let startedAt = 0;
  let finish: () => void;
  const finished = new Promise<void>((resolve) => (finish = resolve));
  const stop = await (queue === 'outbox' ? startOutbox : startGraphile)(({ n, fails }) => {
    if (fails) throw new Error(`failure ${++failed}`);
    if (seen.push(n) === 1) startedAt = performance.now();
    if (seen.length === count) finish();
  });
  await finished;
  while (drains && (await observer.query(`select from ${drains} limit 1`)).rowCount) continue;
  const seconds = (performance.now() - startedAt) / 1000;
  globalThis.gc?.();
  const { heapUsed, external } = process.memoryUsage();
  await Promise.all([stop(), observer.end()]);
  return {
    perSecond: count / seconds,
    handled: seen.length,
    distinct: new Set(seen).size,
    failed,
    heapAndBuffers: heapUsed + external,
  };
}

process.on('message', (turn: RelayTurn) => {
  void takeTurn(turn).then((result) => process.send?.(result));
});
