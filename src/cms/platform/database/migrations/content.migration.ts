import { sql } from 'kysely';
import type { Migration } from '../migration.js';

export const content: Migration = {
  name: 'content',
  async up({ db, types: { key } }) {
    const entryId = sql`${key} not null references entries (id) on delete cascade`;
    // JSON is kept as text: jsonb would reorder members and respell numbers on one engine only.
    const statements = [
      sql`create table content_types (
        id ${key} not null primary key,
        tenant_id ${key} not null references tenants (id) on delete cascade,
        name ${key} not null,
        definition text not null,
        stamp ${key} not null,
        created_at ${key} not null,
        updated_at ${key} not null
      )`,
      sql`create unique index content_types_by_name on content_types (tenant_id, name)`,

      sql`create table entries (
        id ${key} not null primary key,
        type_id ${key} not null references content_types (id) on delete cascade,
        state ${key} not null,
        version integer not null default 1,
        created_at ${key} not null,
        updated_at ${key} not null,
        data text not null
      )`,
      sql`create index entries_by_type on entries (type_id, state, id)`,

      sql`create table entry_values (
        digest ${key} not null,
        entry_id ${entryId},
        field ${key} not null,
        is_unique smallint not null,
        primary key (digest, entry_id)
      )`,
      sql`create unique index entry_values_unique on entry_values (digest) where is_unique = 1`,
      sql`create index entry_values_by_entry on entry_values (entry_id)`,

      sql`create table entry_links (
        entry_id ${entryId},
        field ${key} not null,
        target_id ${entryId},
        position integer not null,
        primary key (entry_id, field, target_id)
      )`,
      sql`create index entry_links_by_target on entry_links (target_id, field, entry_id)`,

      sql`create table entry_revisions (
        id ${key} not null,
        entry_id ${entryId},
        version integer not null,
        state ${key} not null,
        created_at ${key} not null,
        links text not null,
        data text not null,
        primary key (entry_id, version)
      )`,
    ];
    for (const statement of statements) await statement.execute(db);
  },
};
