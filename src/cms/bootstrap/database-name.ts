import type { DatabaseLocation } from '../platform/database/engines/open-engine.js';

/** For the log, so without the URL's user, password or options. */
export function databaseName(location: DatabaseLocation): string {
  if (location.engine === 'sqlite') return `SQLite, in ${location.path}`;
  // A Unix socket's URL has a user but no host, which the URL standard doesn't allow.
  const { host, pathname, searchParams } = new URL(location.url.replace('@/', '@localhost/'));
  return `PostgreSQL, at ${searchParams.get('host') ?? host}${pathname}`;
}
