import { CompiledQuery } from 'kysely';
import type { NewMessage, OutboxTable } from '../../idempotency/index.js';
import { PgOutboxTable } from '../../idempotency/internal.js';
import type { Database } from '../platform/database/database.js';
import { SqliteOutboxTable } from './sqlite-outbox-table.js';

/** The outbox in the CMS's own database, so that a message commits with the write that adds it. */
export function outboxTableOf(database: Database): OutboxTable {
  if (database.engine === 'sqlite') return new SqliteOutboxTable(database);
  return new DeferringPgTable(database);
}

/** In a transaction, adding a message costs no round trip. */
class DeferringPgTable extends PgOutboxTable {
  private readonly deferred: PgOutboxTable;

  constructor(private readonly database: Database) {
    super(
      async (sql, values) => (await database.execute(CompiledQuery.raw(sql, values))).rows,
      'outbox',
    );
    this.deferred = new PgOutboxTable((sql, values) => {
      database.defer(CompiledQuery.raw(sql, values));
      return Promise.resolve([]);
    }, 'outbox');
  }

  override add(message: NewMessage): Promise<void> {
    return this.database.transactionEnd() ? this.deferred.add(message) : super.add(message);
  }
}
