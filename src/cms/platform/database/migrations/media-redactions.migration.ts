import { sql } from 'kysely';
import type { Migration } from '../migration.js';

/** Stored files are searched for positions when they are first served, so the boot reads none. */
export const mediaRedactions: Migration = {
  name: 'media-redactions',
  async up({ db }) {
    await sql`alter table media add column redaction text`.execute(db);
  },
};
