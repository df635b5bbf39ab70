import { sql } from 'kysely';
import type { Migration } from '../migration.js';

export const passwordLinks: Migration = {
  name: 'password-links',
  async up({ db, types: { key } }) {
    await sql`
      create table password_links (
        id ${key} not null primary key,
        tenant_id ${key} not null references tenants (id) on delete cascade,
        user_id ${key} references users (id) on delete cascade,
        issued_by ${key} references users (id) on delete cascade,
        email text not null,
        email_key ${key} not null,
        roles text not null,
        token_hash ${key} not null unique,
        expires_at ${key} not null,
        created_at ${key} not null,
        unique (tenant_id, email_key)
      )`.execute(db);
    await sql`create index password_links_by_user on password_links (user_id)`.execute(db);
  },
};
