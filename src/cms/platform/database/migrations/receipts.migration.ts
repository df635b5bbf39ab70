import { sql } from 'kysely';
import type { Migration } from '../migration.js';

export const receipts: Migration = {
  name: 'receipts',
  async up({ db, types: { key, bytes } }) {
    // No foreign keys: the request that deletes a user or a tenant still needs its receipt.
    await sql`
      create table receipts (
        tenant_id ${key} not null,
        idempotency_key ${key} not null,
        user_id ${key} not null,
        method text not null,
        path text not null,
        fingerprint text not null,
        status integer not null,
        created_at bigint not null,
        expires_at bigint not null,
        payload ${bytes} not null,
        primary key (tenant_id, idempotency_key, user_id)
      )`.execute(db);
    await sql`create index receipts_by_expiry on receipts (expires_at)`.execute(db);
  },
};
