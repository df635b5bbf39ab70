import type { INestApplication } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { NestExpressApplication } from '@nestjs/platform-express';
import { IdempotencySetupError } from '../../idempotency/index.js';
import { SetupNotice } from '../auth/setup-notice.js';
import type { CmsOptions } from '../extensions/cms.options.js';
import { ApiDescription } from '../openapi/api-description.js';
import { Config } from '../platform/config/config.js';
import { DatabaseError } from '../platform/database/database.error.js';
import { BootError } from '../platform/errors/boot.error.js';
import { ServerLogger } from '../platform/logging/server-logger.js';
import { GracefulShutdown } from '../platform/server/graceful-shutdown.js';
import { Listeners } from '../platform/server/listeners.js';
import { createAppModule } from './app.module.js';
import { logBoot } from './boot-log.js';
import { configureHttp } from './configure-http.js';

/** Serves until a signal stops it. If it can't start, it says why and exits with code 1. */
export async function startServer(
  options: CmsOptions,
  onListening: () => void,
): Promise<INestApplication> {
  try {
    return await start(options, onListening);
  } catch (error) {
    if (error instanceof BootError || error instanceof IdempotencySetupError) {
      console.error(error.message);
    } else if (error instanceof DatabaseError) {
      console.error(`DATABASE_URL: ${error.message}`);
    } else {
      console.error(error);
    }
    process.exit(1);
  }
}

async function start(options: CmsOptions, onListening: () => void): Promise<INestApplication> {
  // Logs are held back until the settings are known to be good, and with them Nest's stack traces.
  const app = await NestFactory.create<NestExpressApplication>(await createAppModule(options), {
    abortOnError: false,
    bufferLogs: true,
    autoFlushLogs: false,
    bodyParser: false,
  });
  app.useLogger(app.get(ServerLogger));
  configureHttp(app);
  app.get(ApiDescription).describe(app);
  await app.init();

  const listeners = app.get(Listeners);
  const announceSetup = await app.get(SetupNotice).prepare();
  await listeners.open();
  app.get(GracefulShutdown).onSignals(app);
  onListening();

  app.flushLogs();
  logBoot(app.get(Config), listeners);
  announceSetup?.(listeners.urlOf('admin'));
  return app;
}
