import { sql } from 'kysely';
import type { Migration } from '../migration.js';

export const tenants: Migration = {
  name: 'tenants',
  async up({ db, types: { key } }) {
    await sql`
      create table tenants (
        id ${key} primary key,
        slug ${key} not null unique,
        name text not null,
        enabled smallint not null,
        created_at ${key} not null,
        updated_at ${key} not null
      )`.execute(db);
  },
};
