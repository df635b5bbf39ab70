import { sql } from 'kysely';
import type { Migration } from '../migration.js';

export const access: Migration = {
  name: 'access',
  async up({ db, types: { key, json } }) {
    await sql`
      create table users (
        id ${key} primary key,
        tenant_id ${key} not null references tenants (id) on delete cascade,
        email text not null,
        email_key ${key} not null unique,
        password_hash text not null,
        roles text not null,
        ever_super_admin smallint not null,
        created_at ${key} not null
      )`.execute(db);
    await sql`create index users_by_tenant on users (tenant_id, id)`.execute(db);

    await sql`
      create table refresh_tokens (
        token_hash ${key} primary key,
        user_id ${key} not null references users (id) on delete cascade,
        expires_at ${key} not null
      )`.execute(db);
    await sql`create index refresh_tokens_by_user on refresh_tokens (user_id, expires_at)`.execute(
      db,
    );

    await sql`
      create table api_keys (
        id ${key} primary key,
        tenant_id ${key} not null references tenants (id) on delete cascade,
        name text not null,
        prefix text not null,
        key_hash ${key} not null unique,
        roles ${json} not null,
        schemas ${json} not null,
        expires_at ${key},
        revoked_at ${key},
        created_at ${key} not null
      )`.execute(db);
    await sql`create index api_keys_by_tenant on api_keys (tenant_id, id)`.execute(db);
  },
};
