import { sql } from 'kysely';
import type { Migration } from '../migration.js';

export const auditLog: Migration = {
  name: 'audit-log',
  async up({ db, types: { key } }) {
    // user_id is no foreign key: what a user did stays on record after they are deleted.
    await sql`
      create table audit_log (
        id ${key} not null,
        tenant_id ${key} not null references tenants (id) on delete cascade,
        user_id ${key} not null,
        action ${key} not null,
        resource_type text not null,
        resource_id text not null,
        created_at ${key} not null,
        primary key (tenant_id, id)
      )`.execute(db);
    await sql`create index audit_log_by_action on audit_log (tenant_id, action, id)`.execute(db);
  },
};
