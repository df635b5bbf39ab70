import {
  Global,
  Inject,
  Module,
  type ConfigurableModuleAsyncOptions,
  type DynamicModule,
  type Provider,
} from '@nestjs/common';
import { APP_INTERCEPTOR, HttpAdapterHost, ModulesContainer } from '@nestjs/core';
import { IdempotencyAdminController } from '../admin/admin.controller.js';
import { AdminService } from '../admin/admin.service.js';
import { OpsMetrics } from '../admin/ops-metrics.js';
import { OpsService } from '../admin/ops.service.js';
import { IdempotencyService } from '../idempotency.service.js';
import { ReceiptLedger } from '../ledger/receipt-ledger.js';
import { Outbox } from '../outbox/outbox.js';
import { IdempotencyStore } from '../ports/idempotency-store.js';
import {
  IDEMPOTENCY_OPTIONS,
  type DefaultRequest,
  type IdempotencyOptions,
} from '../settings/idempotency.options.js';
import { IdempotencySetupError } from '../settings/setup.error.js';
import { IdempotencyRedis } from '../stores/store-choice.js';
import { Attempts } from '../transports/attempts.js';
import { Callers } from '../transports/callers.js';
import { GraphqlTransport } from '../transports/graphql/graphql.transport.js';
import { HTTP_ADAPTERS } from '../transports/http/exchange.js';
import { HttpTransport } from '../transports/http/http.transport.js';
import { RpcTransport } from '../transports/rpc/rpc.transport.js';
import { ValueRunner } from '../transports/value-runner.js';
import { WorkOperations } from '../workflows/unfinished-work.js';
import { Workflows } from '../workflows/workflows.js';
import { IdempotencyEvents } from './activity.js';
import { HandlerCheck } from './handler-check.js';
import { IdempotencyHealthIndicator } from './idempotency.health.js';
import { IdempotencyInterceptor, Policies } from './idempotency.interceptor.js';
import { IdempotencyLifecycle } from './idempotency.lifecycle.js';
import { ConfigurableModuleClass } from './idempotency.module-definition.js';
import { coreProviders } from './idempotency.providers.js';
import { outboxProviders } from './outbox.providers.js';

/** What lies between an entry point and the engine. */
const transportProviders: Provider[] = [
  IdempotencyInterceptor,
  Policies,
  HandlerCheck,
  HttpTransport,
  GraphqlTransport,
  RpcTransport,
  Attempts,
  Callers,
  ValueRunner,
];

type AsyncOptions<Request> = ConfigurableModuleAsyncOptions<
  IdempotencyOptions<Request>,
  'createIdempotencyOptions'
>;

/**
 * Makes each write that carries an `Idempotency-Key` run once, on every route of the application.
 * Import it once, in the root module: bare, or through `forRoot` or `forRootAsync`.
 */
@Global()
@Module({
  controllers: [IdempotencyAdminController],
  providers: [
    ...coreProviders,
    ...outboxProviders,
    ...transportProviders,
    { provide: APP_INTERCEPTOR, useExisting: IdempotencyInterceptor },
    AdminService,
    OpsService,
    OpsMetrics,
    IdempotencyHealthIndicator,
    IdempotencyLifecycle,
    Workflows,
    WorkOperations,
    IdempotencyService,
    {
      provide: ReceiptLedger,
      inject: [IDEMPOTENCY_OPTIONS],
      useFactory: ({ receipts }: IdempotencyOptions) => receipts,
    },
  ],
  exports: [
    IdempotencyEvents,
    IdempotencyHealthIndicator,
    IdempotencyInterceptor,
    IdempotencyRedis,
    IdempotencyService,
    IdempotencyStore,
    Outbox,
    ReceiptLedger,
  ],
})
export class IdempotencyModule extends ConfigurableModuleClass {
  /** `Request` is what the options' functions get: on Fastify, `FastifyRequest`. */
  static override forRoot<Request = DefaultRequest>(
    options: IdempotencyOptions<Request>,
  ): DynamicModule {
    return super.forRoot(options);
  }

  static override forRootAsync<Request = DefaultRequest>(
    options: AsyncOptions<Request>,
  ): DynamicModule {
    return super.forRootAsync(options);
  }

  /** @internal */
  constructor(
    @Inject(IDEMPOTENCY_OPTIONS) private readonly options: IdempotencyOptions,
    private readonly adapterHost: HttpAdapterHost,
    private readonly http: HttpTransport,
    private readonly handlers: HandlerCheck,
    modules: ModulesContainer,
    events: IdempotencyEvents,
    metrics: OpsMetrics,
  ) {
    super();
    // Two interceptors would each claim the key, and the second would refuse every request.
    if ([...modules.values()].filter(({ metatype }) => metatype === IdempotencyModule).length > 1) {
      throw new IdempotencySetupError([
        'IdempotencyModule is imported in more than one way. Keep the import in the root module ' +
          'and remove the others: what it provides can be injected everywhere.',
      ]);
    }
    // Not only in `configure`, because an OpenAPI document is usually made before that runs.
    IdempotencyAdminController.mountAt(options.adminPath);
    // Events are made only while somebody listens, so don't count what no route could show.
    if (options.receipts && options.adminPath !== false) {
      events.subscribe((event) => metrics.record(event));
    }
  }

  /** @internal Nest calls it just before it reads the routes of an HTTP application. */
  configure(): void {
    const adapter = this.adapterHost.httpAdapter.getType();
    if (!HTTP_ADAPTERS.includes(adapter)) {
      throw new IdempotencySetupError([
        `IdempotencyModule supports Express and Fastify, and this application uses ${adapter}. ` +
          'Create it with @nestjs/platform-express or @nestjs/platform-fastify.',
      ]);
    }
    IdempotencyAdminController.mountAt(this.options.adminPath);
    this.http.attachTo(this.adapterHost.httpAdapter);
    if (this.options.receipts) this.handlers.watchHandlers();
  }
}
