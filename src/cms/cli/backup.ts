import { closeSync, existsSync, fsyncSync, openSync, renameSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Config } from '../platform/config/config.js';
import { LOCK_TIMEOUT_MS } from '../platform/database/engines/engine.js';
import { SqliteConnection } from '../platform/database/engines/sqlite.connection.js';
import { messageOf } from '../platform/errors/boot.error.js';

/** Copies the SQLite database as it is at one moment. Writers go on, and no migration runs. */
export function backUp(config: Config, file: string): string {
  const location = config.get('DATABASE_URL');
  if (location.engine !== 'sqlite') {
    throw new Error(
      'DATABASE_URL names PostgreSQL, which has its own tool: ' +
        'pg_dump --format=custom --file=onceward.dump "$DATABASE_URL"',
    );
  }
  const target = resolve(file);
  if (existsSync(target)) throw new Error(`${target} already exists. Name a new file.`);

  try {
    writeWhole(target, (path) => snapshot(location.path, path));
  } catch (error) {
    throw new Error(`Can't back up to ${target}: ${messageOf(error)}`, { cause: error });
  }
  return `Backed up ${location.path} to ${target}`;
}

function snapshot(source: string, target: string): void {
  const connection = new SqliteConnection(source, LOCK_TIMEOUT_MS);
  try {
    connection.query({ sql: 'vacuum into ?', parameters: [target] });
  } finally {
    connection.close();
  }
}

/** The file gets its name only once it is whole and on disk. It holds secrets, so it is private. */
function writeWhole(target: string, fill: (path: string) => void): void {
  const partial = `${target}.${process.pid}.partial`;
  const descriptor = openSync(partial, 'wx', 0o600);
  try {
    fill(partial);
    fsyncSync(descriptor);
    renameSync(partial, target);
  } finally {
    closeSync(descriptor);
    rmSync(partial, { force: true });
  }
}
