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
  const now = database.engine === 'sqlite' ? Date.now() : sql`statement_timestamp()`;
  const isFree = evenLeased ? sql`true` : sql`owner is null`;
  await sql`update outbox set due_at = ${now}, owner = null
    where group_name in ${groups} and ${isFree} and due_at > ${now}`.execute(database.query);
}
