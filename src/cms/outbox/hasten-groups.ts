import { sql, type Expression } from 'kysely';
import type { Database } from '../platform/database/database.js';

/**
 * Makes the first message of each group due now, if it is waiting. Those behind it have no
 * `due_at`, and one that is being handled has an owner.
 */
export async function hastenGroups(database: Database, groups: Expression<unknown>): Promise<void> {
  const now = database.engine === 'sqlite' ? Date.now() : sql`statement_timestamp()`;
  await sql`update outbox set due_at = ${now}
    where group_name in ${groups} and owner is null and due_at > ${now}`.execute(database.query);
}
