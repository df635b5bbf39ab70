import { Global, Inject, Module } from '@nestjs/common';
import { APP_INTERCEPTOR, HttpAdapterHost, ModulesContainer } from '@nestjs/core';
import { IdempotencyAdminController } from '../admin/admin.controller.js';
import { AdminService } from '../admin/admin.service.js';
import { IdempotencyHealthIndicator } from './idempotency.health.js';
import { Attempts } from '../transports/http/attempts.js';
import { Callers } from '../transports/http/callers.js';
import { IdempotencyInterceptor } from '../transports/http/idempotency.interceptor.js';
import { KeyedWrites } from '../transports/http/keyed-writes.js';
import { IdempotencyEvents } from './idempotency.events.js';
import { IdempotencyLifecycle } from './idempotency.lifecycle.js';
import { ConfigurableModuleClass, IDEMPOTENCY_OPTIONS } from './idempotency.module-definition.js';
import type { IdempotencyOptions } from '../settings/idempotency.options.js';
import { Outbox } from '../outbox/outbox.js';
import { outboxProviders } from './outbox.providers.js';
import { LedgerStarter } from './ledger-starter.js';
import { coreProviders } from './idempotency.providers.js';
import { IdempotencySetupError } from '../settings/setup.error.js';
import { IdempotencyRedis } from '../stores/idempotency-redis.js';
import { IdempotencyStore } from '../ports/idempotency-store.js';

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
    { provide: APP_INTERCEPTOR, useClass: IdempotencyInterceptor },
    AdminService,
    Attempts,
    Callers,
    IdempotencyHealthIndicator,
    IdempotencyLifecycle,
    LedgerStarter,
    KeyedWrites,
  ],
  exports: [
    IdempotencyEvents,
    IdempotencyHealthIndicator,
    IdempotencyRedis,
    IdempotencyStore,
    Outbox,
  ],
})
export class IdempotencyModule extends ConfigurableModuleClass {
  /** @internal */
  constructor(
    @Inject(IDEMPOTENCY_OPTIONS) private readonly options: IdempotencyOptions,
    private readonly adapterHost: HttpAdapterHost,
    modules: ModulesContainer,
  ) {
    super();
    // Two interceptors would each claim the key, and the second would refuse every request.
    if ([...modules.values()].filter(({ metatype }) => metatype === IdempotencyModule).length > 1) {
      throw new IdempotencySetupError([
        'IdempotencyModule is imported in more than one way. Keep the import in the root module ' +
          'and remove the others: what it provides can be injected everywhere.',
      ]);
    }
    // Already here, because an OpenAPI document is usually made before the application starts.
    IdempotencyAdminController.mountAt(options.adminPath);
  }

  /** @internal Nest calls it just before it reads the routes of an HTTP application. */
  configure(): void {
    const adapter = this.adapterHost.httpAdapter.getType();
    if (adapter !== 'express') {
      throw new IdempotencySetupError([
        `IdempotencyModule supports only the Express adapter, and this application uses ${adapter}. ` +
          'Create it with @nestjs/platform-express, or remove the module.',
      ]);
    }
    IdempotencyAdminController.mountAt(this.options.adminPath);
  }
}
