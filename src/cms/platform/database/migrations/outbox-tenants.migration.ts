import { sql } from 'kysely';
import { outboxSchemaV2 } from '../../../../idempotency/index.js';
import type { Migration } from '../migration.js';

const ON_SQLITE = [
  "alter table outbox add column tenant_id text not null default 'default'",
  "alter table outbox_dead add column tenant_id text not null default 'default'",
  'alter table outbox add column lapses integer not null default 0',
  'create index outbox_lapsed on outbox (due_at) where lapses > 0',
  `create index outbox_work on outbox (tenant_id, not_before, id)
    where substr(topic, 1, 9) = 'onceward:'`,
  'create index outbox_dead_by_tenant on outbox_dead (tenant_id, died_at, id)',
];

/** Gives each message a tenant. A stored delivery's is the one that its payload names. */
export const outboxTenants: Migration = {
  name: 'outbox-tenants',
  async up({ db, engine }) {
    for (const statement of engine === 'sqlite' ? ON_SQLITE : outboxSchemaV2('outbox')) {
      await sql.raw(statement).execute(db);
    }
    const tenant = sql.raw(
      engine === 'sqlite'
        ? "body ->> '$.payload.tenant_id'"
        : "body::json #>> '{payload,tenant_id}'",
    );
    for (const table of ['outbox', 'outbox_dead']) {
      await sql`update ${sql.table(table)} set tenant_id = coalesce(${tenant}, tenant_id)
        where topic = 'webhook.delivery'`.execute(db);
    }
  },
};
