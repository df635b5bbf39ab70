import { sql } from 'kysely';
import type { Migration } from '../migration.js';

export const webhookPayloads: Migration = {
  name: 'webhook-payloads',
  async up({ db, types: { key }, progress }) {
    const statements = [
      sql`create table webhook_payloads (
        id ${key} not null,
        tenant_id ${key} not null references tenants (id) on delete cascade,
        body text not null,
        primary key (tenant_id, id)
      )`,
      // Each body starts with {"id":"<36 characters>","event":"<event>", which the sender adds.
      sql`insert into webhook_payloads (id, tenant_id, body)
        select id, tenant_id, '{' || substr(body, 57 + length(event)) from webhook_deliveries`,
      sql`alter table webhook_deliveries drop column body`,
      sql`alter table webhook_deliveries add column payload_id ${key} not null default ''`,
      sql`update webhook_deliveries set payload_id = id`,

      sql`drop index webhook_deliveries_parked`,
      sql`create index webhook_deliveries_queued on webhook_deliveries (webhook_id, turn, id)
        where turn is not null`,
      // The webhooks that exist have been getting private fields, and may rely on them.
      sql`alter table webhooks add column include_private smallint not null default 1`,
    ];
    for (const [index, statement] of statements.entries()) {
      progress(`step ${index + 1} of ${statements.length}`);
      await statement.execute(db);
    }
  },
};
