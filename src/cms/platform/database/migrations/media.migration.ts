import { sql } from 'kysely';
import type { Migration } from '../migration.js';

export const media: Migration = {
  name: 'media',
  async up({ db, types: { key } }) {
    const statements = [
      sql`create table media (
        id ${key} not null primary key,
        tenant_id ${key} not null references tenants (id) on delete cascade,
        filename text not null,
        content_type text not null,
        size bigint not null,
        sha256 ${key} not null,
        width integer,
        height integer,
        alt_text text not null,
        is_public smallint not null,
        search_text text not null,
        created_at ${key} not null
      )`,
      sql`create index media_by_tenant on media (tenant_id, id)`,

      // It names no tenant, since a deleted tenant's bytes are still to be removed.
      sql`create table media_orphans (
        id ${key} not null primary key,
        state ${key} not null,
        due_at bigint not null
      )`,
      sql`create index media_orphans_by_time on media_orphans (due_at)`,
    ];
    for (const statement of statements) await statement.execute(db);
  },
};
