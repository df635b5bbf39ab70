import { sql } from 'kysely';
import type { Migration } from '../migration.js';

export const apiKeyActions: Migration = {
  name: 'api-key-actions',
  async up({ db, types: { json } }) {
    await sql`alter table api_keys add column actions ${json}`.execute(db);
  },
};
