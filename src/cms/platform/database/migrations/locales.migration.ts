import { sql } from 'kysely';
import type { Migration } from '../migration.js';

export const locales: Migration = {
  name: 'locales',
  async up({ db, types: { key } }) {
    const draftColumns = sql`entry_id, author_id, author, updated_at, links, data`;
    const statements = [
      sql`create table locale_settings (
        tenant_id ${key} not null primary key references tenants (id) on delete cascade,
        version integer not null,
        settings text not null
      )`,

      sql`alter table entries add column translations text`,
      sql`alter table entries add column translation_due_at ${key}`,
      sql`create index entries_by_translation_schedule on entries (translation_due_at, id)
        where translation_due_at is not null`,
      sql`alter table entry_revisions add column locale ${key} not null default ''`,

      // SQLite can't change a primary key.
      sql`create table localized_drafts (
        entry_id ${key} not null references entries (id) on delete cascade,
        locale ${key} not null default '',
        author_id ${key} not null,
        author text not null,
        updated_at ${key} not null,
        links text not null,
        data text not null,
        primary key (entry_id, locale)
      )`,
      sql`insert into localized_drafts (${draftColumns}) select ${draftColumns} from entry_drafts`,
      sql`drop table entry_drafts`,
      sql`alter table localized_drafts rename to entry_drafts`,
    ];
    for (const statement of statements) await statement.execute(db);
  },
};
