// Serves orders through the driver that the first argument names: with a ledger, if it gets a Redis.
import 'reflect-metadata';
import { AsyncLocalStorage } from 'node:async_hooks';
import { randomUUID } from 'node:crypto';
import { Body, Controller, Get, Module, Post } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type * as Onceward from '../../../src/idempotency/index.js';
import type { OpenOrders } from '../protocol.js';
import { SignInGuard } from '../sign-in.guard.js';

const READERS = 20;

const [driver, url, redisUrl] = process.argv.slice(2) as [string, string, string?];
const dist = new URL('../../../dist/idempotency/', import.meta.url);
const { open } = (await import(`./${driver}.js`)) as { open: OpenOrders };
const orders = await open(url, redisUrl !== undefined, dist);
const known = Array.from({ length: READERS }, () => randomUUID());
for (const reference of known) await orders.insert(reference);

@Controller()
class OrdersController {
  @Post('orders')
  async insert(@Body() { reference }: { reference: string }): Promise<{ reference: string }> {
    await orders.insert(reference);
    return { reference };
  }

  @Get('orders')
  async count(): Promise<number> {
    return (await orders.count()) - known.length;
  }

  /** Reads for that long, and gives the reads a second. HTTP's own cost would hide the ledger's. */
  @Post('reads')
  async read(@Body() { seconds }: { seconds: number }): Promise<number> {
    const started = performance.now();
    let count = 0;
    const keepReading = async (reference: string): Promise<void> => {
      for (; performance.now() - started < seconds * 1000; count++) {
        if ((await orders.read(reference)) !== reference) throw new Error('A read was wrong');
      }
    };
    await Promise.all(known.map(keepReading));
    return count / ((performance.now() - started) / 1000);
  }
}

const { IdempotencyModule } = (await import(`${dist.href}index.js`)) as typeof Onceward;
const receipts = orders.ledger as Onceward.ReceiptLedger | undefined;
// Before Node 24 any async context slows every promise, which is not the ledger's own cost.
if (!receipts) new AsyncLocalStorage().run(driver, () => undefined);

@Module({
  imports: receipts ? [IdempotencyModule.forRoot({ receipts, store: 'redis', redisUrl })] : [],
  controllers: [OrdersController],
})
class AppModule {}

const app = await NestFactory.create(AppModule, { logger: ['error', 'warn'] });
app.useGlobalGuards(new SignInGuard());
await app.listen(0, '127.0.0.1');
process.send?.(await app.getUrl());
