import { sql } from 'kysely';
import type { Migration } from '../migration.js';

export const publishedAt: Migration = {
  name: 'published-at',
  async up({ db, types: { key } }) {
    const statements = [
      sql`alter table entries add column published_at ${key}`,
      // Entries don't record when they were first published, so their creation stands in for it.
      sql`update entries set published_at = created_at
        where state = 'published' or (state = 'deleted' and coalesce(deleted_from, '') <> 'draft')`,
      // As with `entries_by_creation`, only a query that states the condition gets this index.
      sql`create index entries_by_publishing on entries (type_id, published_at desc, id)
        where published_at <> ''`,
    ];
    for (const statement of statements) await statement.execute(db);
  },
};
