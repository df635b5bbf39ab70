import { CompiledQuery } from 'kysely';
import type { OutboxTable } from '../../idempotency/index.js';
import { PgOutboxTable } from '../../idempotency/internal.js';
import type { Database } from '../platform/database/database.js';
import { SqliteOutboxTable } from './sqlite-outbox-table.js';

/** The outbox in the CMS's own database, so that a message commits with the write that adds it. */
export function outboxTableOf(database: Database): OutboxTable {
  if (database.engine === 'sqlite') return new SqliteOutboxTable(database);
  return new PgOutboxTable(
    async (sql, values) => (await database.execute(CompiledQuery.raw(sql, values))).rows,
    'outbox',
  );
}
