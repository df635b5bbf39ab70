import { sql } from 'kysely';
import type { Migration } from '../migration.js';

export const components: Migration = {
  name: 'components',
  async up({ db, types: { key } }) {
    await sql`create table components (
      id ${key} not null primary key,
      tenant_id ${key} not null references tenants (id) on delete cascade,
      name ${key} not null,
      definition text not null,
      created_at ${key} not null,
      updated_at ${key} not null
    )`.execute(db);
    await sql`create unique index components_by_name on components (tenant_id, name)`.execute(db);
  },
};
