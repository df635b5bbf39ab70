import 'reflect-metadata';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type * as Main from '../../src/idempotency/index.js';
import type * as Pg from '../../src/idempotency/pg/index.js';
import { SignInGuard } from './sign-in.guard.js';

// The module on PgLedger, with only its admin routes.

const [connectionString] = process.argv.slice(2);
const built = (path: string): Promise<unknown> =>
  import(new URL(`../../dist/idempotency/${path}`, import.meta.url).href);
const { IdempotencyModule } = (await built('index.js')) as typeof Main;
const { PgLedger } = (await built('pg/index.js')) as typeof Pg;
const receipts = new PgLedger({ connectionString });

@Module({ imports: [IdempotencyModule.forRoot({ receipts, store: 'memory' })] })
class AppModule {}

const app = await NestFactory.create(AppModule, { logger: ['error'] });
app.useGlobalGuards(new SignInGuard());
await app.listen(0, '127.0.0.1');
process.send?.(await app.getUrl());
