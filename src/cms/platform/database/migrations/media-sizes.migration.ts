import { sql } from 'kysely';
import type { Migration } from '../migration.js';

/** Until this step, a file had dimensions only if it had sizes. */
export const mediaSizes: Migration = {
  name: 'media-sizes',
  async up({ db }) {
    await sql`alter table media add column has_sizes smallint not null default 0`.execute(db);
    await sql`update media set has_sizes = 1 where width is not null`.execute(db);
  },
};
