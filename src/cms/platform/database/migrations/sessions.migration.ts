import { sql } from 'kysely';
import type { Migration } from '../migration.js';

export const sessions: Migration = {
  name: 'sessions',
  async up({ db, types: { key } }) {
    await sql`alter table refresh_tokens add column session_id ${key}`.execute(db);
    await sql`alter table users add column revocations text`.execute(db);
  },
};
