import { sql } from 'kysely';
import type { Migration } from '../migration.js';

export const webhooks: Migration = {
  name: 'webhooks',
  async up({ db, types: { key } }) {
    const statements = [
      sql`create table webhooks (
        id ${key} not null primary key,
        tenant_id ${key} not null references tenants (id) on delete cascade,
        name text not null,
        url text not null,
        events text not null,
        schemas text not null,
        enabled smallint not null,
        secret text not null,
        retired_secrets text not null,
        created_at ${key} not null,
        updated_at ${key} not null
      )`,
      sql`create index webhooks_by_tenant on webhooks (tenant_id, id)`,

      // No foreign key to its webhook: deleting that would hold up writes, and then fail them.
      sql`create table webhook_deliveries (
        id ${key} not null,
        tenant_id ${key} not null references tenants (id) on delete cascade,
        webhook_id ${key} not null,
        event text not null,
        schema_name text not null,
        entry_id ${key} not null,
        state ${key} not null,
        attempts integer not null default 0,
        status_code integer,
        error text,
        failing_since ${key},
        next_attempt_at ${key},
        created_at ${key} not null,
        turn bigint,
        body text not null,
        primary key (tenant_id, webhook_id, id)
      )`,
      sql`create index webhook_deliveries_by_state on webhook_deliveries (webhook_id, state, id)`,
      sql`create index webhook_deliveries_parked on webhook_deliveries (webhook_id, turn)
        where turn is not null`,
    ];
    for (const statement of statements) await statement.execute(db);
  },
};
