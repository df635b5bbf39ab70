import { sql } from 'kysely';
import type { Migration } from '../migration.js';

export const cacheGenerations: Migration = {
  name: 'cache-generations',
  async up({ db, types: { key } }) {
    await sql`create table cache_generations (
      tenant_id ${key} not null references tenants (id) on delete cascade,
      source ${key} not null,
      token ${key} not null,
      primary key (tenant_id, source, token)
    )`.execute(db);
  },
};
