import { Inject, Injectable, Logger, type Provider } from '@nestjs/common';
import type {
  BeforeApplicationShutdown,
  OnApplicationBootstrap,
  OnModuleInit,
} from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { Reporter, type IdempotencyEvent } from '../core/events.js';
import { WorkContexts } from '../core/work-context.js';
import { findHandlers } from '../outbox/find-handlers.js';
import { MessageTracer } from '../outbox/message-tracer.js';
import { Outbox } from '../outbox/outbox.js';
import { Relay, type RelayingLedger } from '../outbox/relay.js';
import { TopicConsumer, type Handler } from '../outbox/topic-consumer.js';
import { IDEMPOTENCY_OPTIONS, type IdempotencyOptions } from '../settings/idempotency.options.js';
import { ResolvedSettings } from '../settings/resolved-settings.js';
import { Workflows } from '../workflows/workflows.js';
import { loadTracing } from './activity.js';

/** How long a shutdown waits for running handlers. */
const SHUTDOWN_WAIT_MS = 10_000;

/** Runs the relay for as long as the application, if that has a handler or a workflow. */
@Injectable()
export class RelayLifecycle
  implements OnModuleInit, OnApplicationBootstrap, BeforeApplicationShutdown
{
  relay?: Relay;
  private resumers: Handler[] = [];
  private readonly logger = new Logger('Outbox');

  constructor(
    @Inject(IDEMPOTENCY_OPTIONS) private readonly options: IdempotencyOptions,
    private readonly settings: ResolvedSettings,
    private readonly contexts: WorkContexts,
    private readonly tracer: MessageTracer,
    private readonly workflows: Workflows,
    private readonly reporter: Reporter,
    private readonly modules: ModulesContainer,
  ) {}

  /** Early, because a queue's workers may call a workflow before the application has started. */
  onModuleInit(): void {
    this.resumers = this.workflows.register(this.modules);
  }

  onApplicationBootstrap(): void {
    const table = this.options.receipts?.outbox;
    const handlers = [...findHandlers(this.modules, table !== undefined), ...this.resumers];
    if (!table || handlers.length === 0) return;
    const warn = (message: string): void => this.logger.warn(message);
    const emit = (event: IdempotencyEvent): void => this.reporter.emit(event);
    const consumers = handlers.map(
      (handler) => new TopicConsumer(handler, this.tracer, this.contexts, { warn, emit }),
    );
    const ledger = this.options.receipts as Partial<RelayingLedger>;
    const leaseTtlMs = (): number => this.settings.live().lockTtl;
    if (ledger.useConsumers) ledger.useConsumers(consumers);
    else this.relay = Relay.start({ table, consumers, leaseTtlMs, warn });
  }

  /** Hosts close their databases in the last step, and running handlers still need them. */
  async beforeApplicationShutdown(): Promise<void> {
    await this.relay?.stop(SHUTDOWN_WAIT_MS);
  }
}

export const outboxProviders: Provider[] = [
  RelayLifecycle,
  { provide: MessageTracer, useFactory: async () => new MessageTracer(await loadTracing()) },
  {
    provide: Outbox,
    inject: [IDEMPOTENCY_OPTIONS, WorkContexts, MessageTracer, RelayLifecycle],
    useFactory: (
      { receipts: ledger }: IdempotencyOptions,
      contexts: WorkContexts,
      tracer: MessageTracer,
      lifecycle: RelayLifecycle,
    ) => new Outbox({ ledger, contexts, tracer, wake: (topic) => lifecycle.relay?.wake(topic) }),
  },
];
