import { sql, type Expression } from 'kysely';
import type { Database } from '../platform/database/database.js';

/**
 * Makes the first message of each group due now. Those behind it have no `due_at`, and stay so.
 * A lease is voided, and with it the wait that its relay may be about to set. So an attempt that is
 * under way is made again.
 */
export async function hastenGroups(database: Database, groups: Expression<unknown>): Promise<void> {
  const onSqlite = database.engine === 'sqlite';
  const now = onSqlite ? Date.now() : sql`statement_timestamp()`;
  // On PostgreSQL, the index of groups holds only the messages that have their place.
  const isPlaced = onSqlite ? sql`true` : sql`added_by is null`;
  // A relay locks its batches in no order, so waiting for one could deadlock.
  const lock = onSqlite ? sql`` : sql`for update skip locked`;
  const waiting = sql`select id from outbox
    where group_name in ${groups} and ${isPlaced} and due_at > ${now} ${lock}`;
  await sql`update outbox set due_at = ${now}, owner = null where id in (${waiting})`.execute(
    database.query,
  );
}
