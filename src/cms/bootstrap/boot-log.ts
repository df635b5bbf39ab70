import { Logger } from '@nestjs/common';
import type { Config } from '../platform/config/config.js';
import { FEATURES, isEnabled } from '../platform/config/features.js';
import type { DatabaseLocation } from '../platform/database/engines/open-engine.js';
import type { Listeners } from '../platform/server/listeners.js';

/** Tells the operator what the server has started with. */
export function logBoot(config: Config, listeners: Listeners): void {
  const logger = new Logger('Server');
  for (const warning of featureWarnings(config.get('LYEVE_PLUGINS'))) logger.warn(warning);
  logger.log(`Database: ${databaseName(config.get('DATABASE_URL'))}`);
  logger.log(`Admin API and console: ${listeners.urlOf('admin')}`);
  logger.log(`Content API: ${listeners.urlOf('content')}/api/v1`);
}

/** What an operator should be told about their `LYEVE_PLUGINS`. */
function featureWarnings(listed: readonly string[]): string[] {
  const warnings = listed
    .filter((name) => !FEATURES.some((feature) => feature === name.toLowerCase()))
    .map((name) => `LYEVE_PLUGINS names "${name}", which is not one of ${FEATURES.join(', ')}`);
  if (!isEnabled('idempotency', listed)) {
    warnings.push(
      'LYEVE_PLUGINS leaves out idempotency: Idempotency-Key is ignored, so a retry writes again',
    );
  }
  return warnings;
}

/** For the log, so without the URL's user, password or options. */
export function databaseName(location: DatabaseLocation): string {
  if (location.engine === 'sqlite') return `SQLite, in ${location.path}`;
  // A Unix socket's URL has a user but no host, which the URL standard doesn't allow.
  const { host, pathname, searchParams } = new URL(location.url.replace('@/', '@localhost/'));
  return `PostgreSQL, at ${searchParams.get('host') ?? host}${pathname}`;
}
