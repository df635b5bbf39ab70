import { sql, type Expression } from 'kysely';
import type { Database } from '../platform/database/database.js';

/**
 * Makes the first message of each group due now. Those behind it have no `due_at`, and stay so.
 * One that is leased is left alone, unless the caller knows that its attempt has ended: then the
 * lease is voided, and with it the wait that its relay is about to set.
 */
export async function hastenGroups(
  database: Database,
  groups: Expression<unknown>,
  { evenLeased = false } = {},
): Promise<void> {
  const onSqlite = database.engine === 'sqlite';
  const now = onSqlite ? Date.now() : sql`statement_timestamp()`;
  // On PostgreSQL, the index of groups holds only the messages that have their place.
  const isPlaced = onSqlite ? sql`true` : sql`added_by is null`;
  const isFree = evenLeased ? sql`true` : sql`owner is null`;
  await sql`update outbox set due_at = ${now}, owner = null
    where group_name in ${groups} and ${isPlaced} and ${isFree} and due_at > ${now}`.execute(
    database.query,
  );
}
