import 'reflect-metadata';
import { Module, type Provider } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { IdempotencyModule, Outbox, OutboxHandler } from '../../src/idempotency/index.js';
import type { OutboxHandlerOptions, OutboxMessage } from '../../src/idempotency/index.js';
import type { IdempotencyOptions } from '../../src/idempotency/index.js';
import { MemoryStore } from '../../src/idempotency/stores/memory/memory-store.js';

/** An application with no HTTP server, whose relay runs until it is closed. */
export async function startApplication(options: IdempotencyOptions, providers: Provider[] = []) {
  const store = new MemoryStore({ reason: 'a test', maxBytes: 1e6 });
  @Module({ imports: [IdempotencyModule.forRoot({ store, ...options })], providers })
  class AppModule {}
  const app = await NestFactory.createApplicationContext(AppModule, {
    logger: false,
    abortOnError: false,
  });
  return { app, outbox: app.get(Outbox) };
}

export function handlerOf(
  topic: string,
  handle: (message: OutboxMessage<any>) => unknown,
  options?: OutboxHandlerOptions,
) {
  class Mailer {
    @OutboxHandler(topic, options)
    send(message: OutboxMessage) {
      return handle(message);
    }
  }
  return Mailer;
}
