import 'reflect-metadata';
import { Module, type Provider } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { IdempotencyModule, Outbox, OutboxHandler } from '../../src/idempotency/index.js';
import type { OutboxHandlerOptions, OutboxMessage } from '../../src/idempotency/index.js';
import type { IdempotencyOptions } from '../../src/idempotency/index.js';

/** An application with no HTTP server, whose relay runs until it is closed. */
export async function startApplication(options: IdempotencyOptions, providers: Provider[] = []) {
  @Module({ imports: [IdempotencyModule.forRoot({ store: 'memory', ...options })], providers })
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
