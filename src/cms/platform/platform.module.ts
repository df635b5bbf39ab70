import { Global, Module } from '@nestjs/common';
import { APP_FILTER, APP_PIPE } from '@nestjs/core';
import { Config } from './config/config.js';
import { loadEnvFile, readConfig } from './config/env-file.js';
import { DatabaseModule } from './database/database.module.js';
import { ErrorFilter } from './errors/error.filter.js';
import { WriteEvents } from './events/write-events.js';
import { HealthModule } from './health/health.module.js';
import { BodyGuard } from './http/body/body.guard.js';
import { ServerLogger } from './logging/server-logger.js';
import { InstallSecrets } from './secrets/install-secrets.js';
import { createSealer, Sealer } from './secrets/sealer.js';
import { GracefulShutdown } from './server/graceful-shutdown.js';
import { Listeners } from './server/listeners.js';
import { RequestValidationPipe } from './validation/request-validation.pipe.js';

/** What every feature stands on: settings, logs, the database, events, errors and the two listeners. */
@Global()
@Module({
  imports: [loadEnvFile(), DatabaseModule, HealthModule],
  providers: [
    { provide: Config, useFactory: readConfig },
    { provide: APP_FILTER, useClass: ErrorFilter },
    { provide: APP_PIPE, useClass: RequestValidationPipe },
    ServerLogger,
    InstallSecrets,
    { provide: Sealer, inject: [Config, InstallSecrets], useFactory: createSealer },
    WriteEvents,
    Listeners,
    BodyGuard,
    GracefulShutdown,
  ],
  exports: [Config, DatabaseModule, ServerLogger, InstallSecrets, Sealer, WriteEvents, Listeners],
})
export class PlatformModule {}
