import { resolve } from 'node:path';
import type { Engine } from './engine.js';

export type DatabaseLocation =
  | { readonly engine: 'sqlite'; readonly path: string }
  | { readonly engine: 'postgres'; readonly url: string };

/** Reads a `DATABASE_URL`; undefined if it is neither kind. */
export function parseDatabaseUrl(url: string): DatabaseLocation | undefined {
  if (/^postgres(ql)?:\/\//i.test(url)) {
    // A Unix socket's URL has a user but no host, which the URL standard doesn't allow.
    return URL.canParse(url.replace('@/', '@socket/')) ? { engine: 'postgres', url } : undefined;
  }
  const path = /^sqlite:(?:\/\/)?(.+)$/i.exec(url)?.[1];
  // Reads use a second connection, which would not see a database in memory.
  return path && path !== ':memory:' ? { engine: 'sqlite', path: resolve(path) } : undefined;
}

/** Loads only the driver that is needed. */
export async function openEngine(at: DatabaseLocation, maxConnections: number): Promise<Engine> {
  if (at.engine === 'sqlite') {
    const { SqliteEngine } = await import('./sqlite.engine.js');
    return SqliteEngine.open(at.path);
  }
  const { PostgresEngine } = await import('./postgres.engine.js');
  return new PostgresEngine(at.url, maxConnections);
}
