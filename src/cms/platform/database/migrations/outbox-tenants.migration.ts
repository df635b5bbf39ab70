import { sql } from 'kysely';
import { outboxSchemaV2 } from '../../../../idempotency/index.js';
import type { Migration } from '../migration.js';

const ON_SQLITE = [
  "alter table outbox add column tenant_id text not null default 'default'",
  "alter table outbox_dead add column tenant_id text not null default 'default'",
  `create index outbox_work on outbox (tenant_id, not_before, id)
    where substr(topic, 1, 9) = 'onceward:'`,
  'create index outbox_dead_by_tenant on outbox_dead (tenant_id, died_at, id)',
];

/** Gives each message a tenant. Those that were stored without one become the first tenant's. */
export const outboxTenants: Migration = {
  name: 'outbox-tenants',
  async up({ db, engine }) {
    for (const statement of engine === 'sqlite' ? ON_SQLITE : outboxSchemaV2('outbox')) {
      await sql.raw(statement).execute(db);
    }
  },
};
