import 'reflect-metadata';
import assert from 'node:assert/strict';
import { Module, type Provider } from '@nestjs/common';
import type { NestFactory } from '@nestjs/core';
import type * as Main from '../../src/idempotency/index.js';
import type * as Pg from '../../src/idempotency/pg/index.js';
import { eventually } from '../support/waiting.js';
import { OPERATOR_SECRET } from './recording.js';

/** The module's exports, of a release or of this build, with the Nest that it was installed with. */
type Build = typeof Main & typeof Pg & { NestFactory: typeof NestFactory };

export type LedgerRecording = Awaited<ReturnType<typeof playLedgerScenario>>;

const caller = { tenantId: 'acme', userId: 'ada' };

export const RUNS = [
  { operation: 'invoice.create', key: 1, input: { total: 12.5, to: 'Größe' } },
  { operation: 'token.create', key: 'a {key}', input: ['read'], caller, secret: true },
];
export const CHECKOUT = { operation: 'checkout', key: 'cart', input: 3, caller, steps: true };

/** An application that keeps everything in `PgLedger`'s tables, with handlers by topic. */
export async function startOnLedger(
  build: Build,
  connectionString: string,
  handlers: Record<string, (message: Main.OutboxMessage) => unknown> = {},
) {
  const providers = Object.entries(handlers).map(([topic, handle]): Provider => {
    class Handler {
      @build.OutboxHandler(topic, { attempts: 1 })
      handle(message: Main.OutboxMessage) {
        return handle(message);
      }
    }
    return Handler;
  });
  const receipts = new build.PgLedger({ connectionString });
  const options = { receipts, store: 'database', secrets: OPERATOR_SECRET } as const;

  @Module({ imports: [build.IdempotencyModule.forRoot(options)], providers })
  class AppModule {}

  const app = await build.NestFactory.createApplicationContext(AppModule, {
    logger: false,
    abortOnError: false,
  });
  const stop = () => app.close().then(() => receipts.close());
  return { app, once: app.get(build.IdempotencyService), outbox: app.get(build.Outbox), stop };
}

/** Leaves finished runs, a checkout that stopped in its call, and waiting and dead messages. */
export async function playLedgerScenario(build: Build, url: string) {
  const fail = () => Promise.reject(new Error('unreachable'));
  const { once, outbox, stop } = await startOnLedger(build, url, { sms: fail });
  try {
    const values = [];
    for (const run of RUNS)
      values.push((await once.run(run, () => ({ run, at: new Date() }))).value);

    let chargeKey = '';
    const checkout = once.run(CHECKOUT, async () => {
      await once.step('reserve', () => ({ order: 7 }));
      await once.call('quote', () => 12.5);
      await once.call('charge', (key) => {
        chargeKey = key;
        return fail();
      });
    });
    await assert.rejects(checkout, /unreachable/);

    const mails = [];
    for (const payload of [{ text: 'Première 🎉' }, [2], null]) {
      mails.push({ id: await outbox.add('mail', payload, { group: 'ada' }), payload });
    }
    const dead = { id: await outbox.add('sms', 'hello'), payload: 'hello' };
    await eventually(async () => assert.equal((await outbox.listDead()).length, 1));
    return { values, chargeKey, mails, dead, endedAt: Date.now() };
  } finally {
    await stop();
  }
}
