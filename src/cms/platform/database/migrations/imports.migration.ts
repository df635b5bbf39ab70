import { sql } from 'kysely';
import type { Migration } from '../migration.js';

export const imports: Migration = {
  name: 'imports',
  async up({ db, types: { key, bytes } }) {
    await sql`create table imports (
      id ${key} not null primary key,
      tenant_id ${key} not null references tenants (id) on delete cascade,
      user_id ${key} not null,
      schema_name text not null,
      filename text not null,
      format smallint not null,
      revision integer not null,
      last_row integer not null,
      is_active smallint not null,
      created_at ${key} not null,
      options text not null,
      report text not null
    )`.execute(db);
    await sql`create index imports_by_tenant on imports (tenant_id, is_active)`.execute(db);
    await sql`create table import_chunks (
      import_id ${key} not null references imports (id) on delete cascade,
      position integer not null,
      bytes ${bytes} not null,
      primary key (import_id, position)
    )`.execute(db);
  },
};
