import { sql } from 'kysely';
import type { Migration } from '../migration.js';

export const drafts: Migration = {
  name: 'drafts',
  async up({ db, types: { key } }) {
    const statements = [
      sql`alter table entries add column has_draft smallint not null default 0`,
      sql`alter table entries add column publish_at ${key}`,
      sql`alter table entries add column scheduled_by ${key}`,
      sql`alter table entries add column publish_error text`,
      sql`alter table entries add column deleted_from ${key}`,

      sql`alter table entry_revisions add column author_id ${key}`,
      sql`alter table entry_revisions add column author text`,

      sql`create table entry_drafts (
        entry_id ${key} not null primary key references entries (id) on delete cascade,
        author_id ${key} not null,
        author text not null,
        updated_at ${key} not null,
        links text not null,
        data text not null
      )`,
    ];
    for (const statement of statements) await statement.execute(db);
  },
};
