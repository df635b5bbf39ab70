import { Inject, Injectable, Logger, type Provider } from '@nestjs/common';
import type { BeforeApplicationShutdown, OnApplicationBootstrap } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { findHandlers } from '../outbox/find-handlers.js';
import { MessageTracer } from '../outbox/message-tracer.js';
import { Outbox } from '../outbox/outbox.js';
import { Relay } from '../outbox/relay.js';
import { TopicConsumer } from '../outbox/topic-consumer.js';
import type { IdempotencyOptions } from '../settings/idempotency.options.js';
import { ResolvedSettings } from '../settings/resolved-settings.js';
import { IDEMPOTENCY_OPTIONS } from '../settings/tokens.js';
import { TRACING, type Tracing } from './tracing.js';

/** How long a shutdown waits for running handlers. */
const SHUTDOWN_WAIT_MS = 10_000;

/** Runs the relay for as long as the application, if that has a handler. */
@Injectable()
class RelayLifecycle implements OnApplicationBootstrap, BeforeApplicationShutdown {
  relay?: Relay;
  private readonly logger = new Logger('Outbox');

  constructor(
    @Inject(IDEMPOTENCY_OPTIONS) private readonly options: IdempotencyOptions,
    private readonly settings: ResolvedSettings,
    private readonly tracer: MessageTracer,
    private readonly modules: ModulesContainer,
  ) {}

  onApplicationBootstrap(): void {
    const table = this.options.receipts?.outbox;
    const handlers = findHandlers(this.modules, table !== undefined);
    if (!table || handlers.length === 0) return;
    const warn = (message: string): void => this.logger.warn(message);
    this.relay = Relay.start({
      table,
      consumers: handlers.map((handler) => new TopicConsumer(handler, this.tracer, warn)),
      leaseTtlMs: () => this.settings.live().lockTtl,
      warn,
    });
  }

  /** Hosts close their databases in the last step, and running handlers still need them. */
  async beforeApplicationShutdown(): Promise<void> {
    await this.relay?.stop(SHUTDOWN_WAIT_MS);
  }
}

export const outboxProviders: Provider[] = [
  RelayLifecycle,
  {
    provide: MessageTracer,
    inject: [TRACING],
    useFactory: (api: Tracing) => new MessageTracer(api),
  },
  {
    provide: Outbox,
    inject: [IDEMPOTENCY_OPTIONS, MessageTracer, RelayLifecycle],
    useFactory: (options: IdempotencyOptions, tracer: MessageTracer, lifecycle: RelayLifecycle) =>
      new Outbox({
        ledger: options.receipts,
        tracer,
        wake: (topic) => lifecycle.relay?.wake(topic),
      }),
  },
];
