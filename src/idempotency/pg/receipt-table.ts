import type { KeySelector } from '../ports/model.js';
import type { Receipt } from '../ports/receipt-ledger.js';
import type { PgDatabase } from './database.js';
import type { Migration } from './schema.js';

// The primary key is the fence. Of two transactions that insert one key, only one commits.
export const RECEIPTS_MIGRATION: Migration = {
  name: 'receipts-1',
  sql: (schema) => `
    create table ${schema}.receipts (
      tenant_id text collate "C" not null,
      idempotency_key text collate "C" not null,
      user_id text collate "C" not null,
      method text not null,
      path text not null,
      fingerprint text not null,
      status smallint not null,
      payload bytea not null,
      created_at timestamptz not null,
      expires_at timestamptz not null,
      primary key (tenant_id, idempotency_key, user_id)
    );
    create index on ${schema}.receipts (expires_at);`,
};

/** Numbers are read as text, which an application's own type parsers leave alone. */
type Row = Omit<Receipt, 'status' | 'createdAt' | 'expiresAt'> &
  Record<'status' | 'createdAt' | 'expiresAt', string>;

const SELECTED = 'tenant_id = $1 and idempotency_key = $2 and ($3::text is null or user_id = $3)';

/** An admin may ask for any text, but PostgreSQL refuses a NUL, so no receipt has one. */
function valuesOf({ tenantId, key, userId }: KeySelector): (string | null)[] {
  return [tenantId, key, userId].some((name) => name?.includes('\0'))
    ? [null, null, null]
    : [tenantId, key, userId ?? null];
}

export class ReceiptTable {
  readonly table: string;

  constructor(private readonly database: PgDatabase) {
    this.table = `${database.schema}.receipts`;
  }

  async insert(receipt: Receipt): Promise<boolean> {
    const { tenantId, key, userId, method, path, fingerprint, status, payload } = receipt;
    const content = [method, path, fingerprint, status, payload];
    const times = [receipt.createdAt, receipt.expiresAt];
    const { rowCount } = await this.database.query(
      `insert into ${this.table} as old values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
       on conflict (tenant_id, idempotency_key, user_id) do update
       set (method, path, fingerprint, status, payload, created_at, expires_at)
         = ($4, $5, $6, $7, $8, $9, $10)
       where old.expires_at <= statement_timestamp()`,
      [tenantId, key, userId, ...content, ...times],
    );
    return rowCount === 1;
  }

  async find(selector: KeySelector): Promise<Receipt[]> {
    const { rows } = await this.database.read<Row>(
      `select tenant_id as "tenantId", idempotency_key as key, user_id as "userId",
         method, path, fingerprint, status::text, payload,
         round(extract(epoch from created_at) * 1000)::text as "createdAt",
         round(extract(epoch from expires_at) * 1000)::text as "expiresAt"
       from ${this.table} where ${SELECTED} and expires_at > statement_timestamp()`,
      valuesOf(selector),
    );
    return rows.map((row) => ({
      ...row,
      status: Number(row.status),
      createdAt: new Date(Number(row.createdAt)),
      expiresAt: new Date(Number(row.expiresAt)),
    }));
  }

  async delete(selector: KeySelector): Promise<void> {
    await this.database.query(`delete from ${this.table} where ${SELECTED}`, valuesOf(selector));
  }

  /** Skipping locked rows lets replicas purge side by side, and spares one being replaced. */
  async purge(limit: number): Promise<number> {
    const { rowCount } = await this.database.queryOutside(
      `delete from ${this.table} where ctid = any(array(
         select ctid from ${this.table} where expires_at <= statement_timestamp()
         order by expires_at limit $1 for update skip locked))`,
      [limit],
    );
    return rowCount ?? 0;
  }
}
