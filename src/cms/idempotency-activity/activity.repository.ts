import { Injectable } from '@nestjs/common';
import { sql, type RawBuilder } from 'kysely';
import { Database } from '../platform/database/database.js';
import type { ActivityRow, Counts } from './activity.model.js';

const sum = (column: keyof Counts): RawBuilder<number> =>
  sql`idempotency_activity.${sql.ref(column)} + excluded.${sql.ref(column)}`;

@Injectable()
export class ActivityRepository {
  constructor(private readonly database: Database) {}

  /** Adds to what is stored, and leaves out tenants that have been deleted meanwhile. */
  async add(rows: readonly ActivityRow[]): Promise<void> {
    const { query } = this.database;
    const tenantIds = rows.map(({ tenant_id }) => tenant_id);
    const tenants = await query
      .selectFrom('tenants')
      .select('id')
      .where('id', 'in', tenantIds)
      .execute();
    const living = new Set(tenants.map(({ id }) => id));
    // In one order, so that two instances can't deadlock on each other's rows.
    const values = rows
      .filter(({ tenant_id }) => living.has(tenant_id))
      .sort((a, b) => a.minute - b.minute || a.tenant_id.localeCompare(b.tenant_id));
    if (values.length === 0) return;

    await query
      .insertInto('idempotency_activity')
      .values(values)
      .onConflict((conflict) =>
        conflict.columns(['tenant_id', 'minute']).doUpdateSet({
          first_runs: sum('first_runs'),
          replays: sum('replays'),
          refusals: sum('refusals'),
        }),
      )
      .execute();
  }

  since(tenantId: string, minute: number): Promise<ActivityRow[]> {
    return this.database.query
      .selectFrom('idempotency_activity')
      .selectAll()
      .where('tenant_id', '=', tenantId)
      .where('minute', '>=', minute)
      .execute();
  }

  async purgeBefore(minute: number): Promise<void> {
    await this.database.query
      .deleteFrom('idempotency_activity')
      .where('minute', '<', minute)
      .execute();
  }
}
