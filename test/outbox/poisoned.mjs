// A replica with ten messages or workflows, of which number 0 kills it before any other can end.
// The first replica adds them. One that finds nothing left to do exits by itself.
import 'reflect-metadata';
import { setTimeout as sleep } from 'node:timers/promises';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { IdempotencyModule, IdempotencyService } from '../../dist/idempotency/index.js';
import { Outbox, OutboxHandler, Workflow } from '../../dist/idempotency/index.js';
import { PgLedger } from '../../dist/idempotency/pg/index.js';

const [connectionString, kind, role] = process.argv.slice(2);
const ledger = new PgLedger({ connectionString });
const numbers = Array.from({ length: 10 }, (_, n) => n);
const { promise: booted, resolve: boot } = withResolvers();
const { promise: allBegun, resolve: beginAll } = withResolvers();
let begun = 0;
let isDying = false;

function withResolvers() {
  let resolve;
  return { promise: new Promise((given) => (resolve = given)), resolve };
}

async function work(n) {
  isDying ||= n === 0;
  if (++begun === numbers.length) beginAll();
  await (role === 'first' ? allBegun : Promise.race([allBegun, sleep(300)]));
  if (isDying) process.kill(process.pid, 'SIGKILL');
  await ledger.pool.query('insert into done values ($1)', [n]);
}

class Worker {
  handle({ payload }) {
    return work(payload);
  }

  async run(n) {
    await (await booted).get(IdempotencyService).call('work', () => work(n));
  }
}
const { prototype } = Worker;
Reflect.decorate([OutboxHandler('work', { attempts: 1 })], prototype, 'handle');
const run = Object.getOwnPropertyDescriptor(prototype, 'run');
Workflow('work', { attempts: 1 })(prototype, 'run', run);
Object.defineProperty(prototype, 'run', run);
Reflect.defineMetadata('design:paramtypes', [IdempotencyService], Worker);

class AppModule {}
const imports = [IdempotencyModule.forRoot({ receipts: ledger, store: 'memory' })];
Module({ imports, providers: [Worker] })(AppModule);

// In place of waiting for the leases of the dead replica to run out.
await ledger.pool.query('update onceward_ledger.outbox set due_at = now() where owner is not null');
const app = await NestFactory.createApplicationContext(AppModule, { logger: false });
boot(app);

if (role === 'first' && kind === 'message') {
  await ledger.transaction(() => Promise.all(numbers.map((n) => app.get(Outbox).add('work', n))));
} else if (role === 'first') await Promise.all(numbers.map((n) => app.get(Worker).run(n)));

const unfinished = 'select from onceward_ledger.outbox where due_at is not null';
while ((await ledger.pool.query(unfinished)).rowCount > 0) await sleep(20);
await app.close();
process.disconnect();
