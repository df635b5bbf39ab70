import { sql } from 'kysely';
import type { Migration } from '../migration.js';

export const entryHistory: Migration = {
  name: 'entry-history',
  async up({ db, types: { key } }) {
    const entryId = sql`${key} not null references entries (id) on delete cascade`;
    const statements = [
      sql`alter table entries add column deletion_id ${key}`,
      sql`create table entry_suspended_links (
        entry_id ${entryId},
        field ${key} not null,
        target_id ${entryId},
        position integer not null,
        primary key (entry_id, field, target_id)
      )`,
      sql`create index entry_suspended_links_by_target on entry_suspended_links (target_id)`,

      sql`alter table entry_revisions add column format smallint not null default 1`,
      sql`alter table entry_revisions add column kind ${key} not null default 'update'`,
      sql`alter table entry_revisions add column saved_by_id ${key}`,
      sql`alter table entry_revisions add column saved_by text`,

      // A schedule is whole in its entry's row. Its outbox message was only a timer.
      sql`create index entries_by_schedule on entries (publish_at, id) where publish_at is not null`,
      sql`delete from outbox where topic = 'entries.publish'`,
      sql`delete from outbox_dead where topic = 'entries.publish'`,
    ];
    for (const statement of statements) await statement.execute(db);
  },
};
