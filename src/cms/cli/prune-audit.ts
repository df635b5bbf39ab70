import { AuditCounts } from '../audit/audit-counts.js';
import type { Config } from '../platform/config/config.js';
import type { Database } from '../platform/database/database.js';
import { openDatabase } from '../platform/database/database.module.js';
import { firstIdAt } from '../platform/database/tables.js';
import { isCalendarDate } from '../platform/validation/dates.js';

/** Each batch holds SQLite's one writer only briefly. */
const BATCH_SIZE = 2000;

/** Removes every tenant's audit rows from before a day in UTC. Servers may go on running. */
export async function pruneAudit(config: Config, day: string): Promise<string> {
  if (!isCalendarDate(day)) throw new Error(`${JSON.stringify(day)} is not a day as YYYY-MM-DD.`);
  if (Date.parse(day) > Date.now()) throw new Error(`${day} has not begun in UTC.`);
  const firstKeptId = firstIdAt(Date.parse(day));
  const database = await openDatabase(config);
  try {
    let total = 0;
    for (const { id } of await database.query.selectFrom('tenants').select('id').execute()) {
      for (let removed = BATCH_SIZE; removed === BATCH_SIZE; total += removed) {
        removed = await database.transaction(() => removeOldest(database, id, firstKeptId));
      }
    }
    return `Rows removed from the audit log: ${total}.`;
  } finally {
    await database.close();
  }
}

async function removeOldest(database: Database, tenantId: string, below: string): Promise<number> {
  await new AuditCounts(database).forget(tenantId);
  const oldest = database.query
    .selectFrom('audit_log')
    .select('id')
    .where('tenant_id', '=', tenantId)
    .where('id', '<', below)
    .orderBy('id')
    .limit(BATCH_SIZE);
  const { numDeletedRows } = await database.query
    .deleteFrom('audit_log')
    .where('tenant_id', '=', tenantId)
    .where('id', 'in', oldest)
    .executeTakeFirstOrThrow();
  return Number(numDeletedRows);
}
