import { sql } from 'kysely';
import type { Migration } from '../migration.js';

export const idempotencyActivity: Migration = {
  name: 'idempotency-activity',
  async up({ db, types: { key } }) {
    await sql`
      create table idempotency_activity (
        tenant_id ${key} not null references tenants (id) on delete cascade,
        minute integer not null,
        first_runs integer not null,
        replays integer not null,
        refusals integer not null,
        primary key (tenant_id, minute)
      )`.execute(db);
  },
};
