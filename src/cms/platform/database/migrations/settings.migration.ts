import { sql } from 'kysely';
import type { Migration } from '../migration.js';

export const settings: Migration = {
  name: 'settings',
  async up({ db, types: { key } }) {
    await sql`create table secrets (name ${key} primary key, value text not null)`.execute(db);
    await sql`create table settings (name ${key} primary key, value text not null)`.execute(db);
  },
};
