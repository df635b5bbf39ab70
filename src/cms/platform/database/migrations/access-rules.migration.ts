import { sql } from 'kysely';
import type { Migration } from '../migration.js';

export const accessRules: Migration = {
  name: 'access-rules',
  async up({ db, types: { key }, progress }) {
    await sql`
      create table access_rules (
        id ${key} not null primary key,
        tenant_id ${key} not null references tenants (id) on delete cascade,
        role ${key} not null,
        schema_name ${key} not null,
        actions text not null,
        own smallint not null,
        field_mask text not null,
        created_at ${key} not null,
        unique (tenant_id, role, schema_name)
      )`.execute(db);

    // created_by is no foreign key: it names a user or an API key, and outlives both.
    for (const [table, action] of [
      ['entries', 'entry.create'],
      ['media', 'media.create'],
    ] as const) {
      await sql`alter table ${sql.table(table)} add column created_by ${key}`.execute(db);
      const { rows } = await sql`select 1 from ${sql.table(table)} limit 1`.execute(db);
      if (rows.length === 0) continue;
      progress(`reading from the audit log who made the ${table}`);
      await sql`
        update ${sql.table(table)} set created_by = audit_log.user_id from audit_log
        where action = ${action} and resource_id = ${sql.ref(`${table}.id`)}`.execute(db);
    }
    // The condition keeps the index from queries that name no owner.
    await sql`create index entries_by_owner on entries (created_by, type_id, id)
      where created_by is not null`.execute(db);
  },
};
