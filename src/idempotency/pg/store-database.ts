import pg from 'pg';
import { keysTableSql, type StoreDatabase } from '../ports/store-database.js';
import type { PgDatabase } from './database.js';
import type { Migration } from './schema.js';

export const KEYS_MIGRATION: Migration = {
  name: 'keys-1',
  sql: (schema) => `${keysTableSql(`${schema}.keys`).join(';\n    ')};`,
};

export async function storeDatabaseOf(
  database: PgDatabase,
  receiptsTable: string,
): Promise<StoreDatabase> {
  await database.ready();
  return {
    keysTable: `${database.schema}.keys`,
    receiptsTable,
    createPool: (limits) =>
      new pg.Pool({ allowExitOnIdle: true, ...database.given, min: 0, ...limits })
        // Applications prepare their connections in this event.
        .on('connect', (client) => database.pool.emit('connect', client)),
  };
}
