import { sql } from 'kysely';
import type { Migration } from '../migration.js';

export const entriesByCreation: Migration = {
  name: 'entries-by-creation',
  async up({ db }) {
    // Every entry meets the condition. It keeps the index from queries that don't state it, for
    // which a planner with old statistics could take it and read a whole type.
    await sql`create index entries_by_creation on entries (type_id, created_at desc, id)
      where created_at <> ''`.execute(db);
  },
};
