import type { KeySelector, Receipt, ReceiptLedger } from '@onceward/nestjs';
import pg from 'pg';
import type { Database } from './database.js';

const SELECTED = 'tenant_id = $1 and key = $2 and ($3::text is null or user_id = $3)';
const LOCK_NOT_AVAILABLE = '55P03';
const DEADLOCK_DETECTED = '40P01';

/** Keeps receipts beside the orders, so that an order and its receipt commit together. */
export class PgLedger implements ReceiptLedger {
  constructor(private readonly database: Database) {}

  transaction<T>(work: () => Promise<T>): Promise<T> {
    return this.database.transaction(work);
  }

  async insert(receipt: Receipt): Promise<boolean> {
    const { tenantId, key, userId, method, path, fingerprint, status, payload } = receipt;
    const { createdAt, expiresAt } = receipt;
    const inserted = await this.database.query(
      `insert into receipts values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
       on conflict (tenant_id, key, user_id) do update
       set (method, path, fingerprint, status, payload, created_at, expires_at)
         = ($4, $5, $6, $7, $8, $9, $10)
       where receipts.expires_at <= now() returning 1`,
      [tenantId, key, userId, method, path, fingerprint, status, payload, createdAt, expiresAt],
    );
    return inserted.length === 1;
  }

  find({ tenantId, key, userId }: KeySelector): Promise<Receipt[]> {
    return this.database.query<Receipt>(
      `select tenant_id as "tenantId", key, user_id as "userId", method, path, fingerprint,
         status, payload, created_at as "createdAt", expires_at as "expiresAt"
       from receipts where ${SELECTED} and expires_at > now()`,
      [tenantId, key, userId],
    );
  }

  async delete({ tenantId, key, userId }: KeySelector): Promise<void> {
    await this.database.query(`delete from receipts where ${SELECTED}`, [tenantId, key, userId]);
  }

  async purge(limit: number): Promise<number> {
    const purged = await this.database.query(
      `delete from receipts where ctid = any(array(
         select ctid from receipts where expires_at <= now() limit $1 for update skip locked
       )) returning 1`,
      [limit],
    );
    return purged.length;
  }

  isLockTimeout(error: unknown): boolean {
    const code = error instanceof pg.DatabaseError ? error.code : undefined;
    return code === LOCK_NOT_AVAILABLE || code === DEADLOCK_DETECTED;
  }
}
