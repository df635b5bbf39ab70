import type { Database } from '../platform/database/database.js';
import { tenantLock } from '../tenants/tenant-lock.js';

/** Until the transaction ends, nobody else changes the tenant's webhooks or deletes the tenant. */
export async function lockWebhooks(database: Database, tenantId: string): Promise<void> {
  await database.lock(tenantLock(tenantId), 'shared');
  await database.lock(`webhooks/${tenantId}`);
}
