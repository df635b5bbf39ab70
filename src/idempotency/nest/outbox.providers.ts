import { Injectable, Logger, type Provider } from '@nestjs/common';
import type { BeforeApplicationShutdown, OnApplicationBootstrap } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { findHandlers } from '../outbox/find-handlers.js';
import { MessageTracer } from '../outbox/message-tracer.js';
import { Outbox } from '../outbox/outbox.js';
import { Relay } from '../outbox/relay.js';
import { TopicConsumer } from '../outbox/topic-consumer.js';
import type { ReceiptLedger } from '../ports/receipt-ledger.js';
import { IDEMPOTENCY_OPTIONS, type IdempotencyOptions } from '../settings/idempotency.options.js';
import { ResolvedSettings } from '../settings/resolved-settings.js';
import { loadTracing, TRACING, type Tracing } from './activity.js';

/** How long a shutdown waits for running handlers. */
const SHUTDOWN_WAIT_MS = 10_000;

/** What the outbox needs of the application that it runs in. */
export abstract class OutboxHost {
  abstract readonly ledger?: Pick<ReceiptLedger, 'outbox' | 'transactionEnd'>;
  abstract leaseTtlMs(): number;
}

/** Runs the relay for as long as the application, if that has a handler. */
@Injectable()
class RelayLifecycle implements OnApplicationBootstrap, BeforeApplicationShutdown {
  relay?: Relay;
  private readonly logger = new Logger('Outbox');

  constructor(
    private readonly host: OutboxHost,
    private readonly tracer: MessageTracer,
    private readonly modules: ModulesContainer,
  ) {}

  onApplicationBootstrap(): void {
    const table = this.host.ledger?.outbox;
    const handlers = findHandlers(this.modules, table !== undefined);
    if (!table || handlers.length === 0) return;
    const warn = (message: string): void => this.logger.warn(message);
    this.relay = Relay.start({
      table,
      consumers: handlers.map((handler) => new TopicConsumer(handler, this.tracer, warn)),
      leaseTtlMs: () => this.host.leaseTtlMs(),
      warn,
    });
  }

  /** Hosts close their databases in the last step, and running handlers still need them. */
  async beforeApplicationShutdown(): Promise<void> {
    await this.relay?.stop(SHUTDOWN_WAIT_MS);
  }
}

const providers: Provider[] = [
  RelayLifecycle,
  {
    provide: MessageTracer,
    inject: [TRACING],
    useFactory: (api: Tracing) => new MessageTracer(api),
  },
  {
    provide: Outbox,
    inject: [OutboxHost, MessageTracer, RelayLifecycle],
    useFactory: (host: OutboxHost, tracer: MessageTracer, lifecycle: RelayLifecycle) =>
      new Outbox({
        ledger: host.ledger,
        tracer,
        wake: (topic) => lifecycle.relay?.wake(topic),
      }),
  },
];

export const outboxProviders: Provider[] = [
  ...providers,
  {
    provide: OutboxHost,
    inject: [IDEMPOTENCY_OPTIONS, ResolvedSettings],
    useFactory: (options: IdempotencyOptions, settings: ResolvedSettings): OutboxHost => ({
      ledger: options.receipts,
      leaseTtlMs: () => settings.live().lockTtl,
    }),
  },
];

/** For an application without `IdempotencyModule`, which provides the {@link OutboxHost} itself. */
export const standaloneOutboxProviders: Provider[] = [
  ...providers,
  { provide: TRACING, useFactory: loadTracing },
];
