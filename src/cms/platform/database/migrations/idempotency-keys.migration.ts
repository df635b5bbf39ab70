import { sql } from 'kysely';
import { keysTableSql } from '../../../../idempotency/index.js';
import type { Migration } from '../migration.js';

/** The table of `IDEMPOTENCY_STORE=database`, which SQLite doesn't offer. */
export const idempotencyKeys: Migration = {
  name: 'idempotency-keys',
  async up({ db, engine }) {
    if (engine !== 'postgres') return;
    for (const statement of keysTableSql('idempotency_keys')) await sql.raw(statement).execute(db);
  },
};
