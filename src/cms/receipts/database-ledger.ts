import { Injectable } from '@nestjs/common';
import type { Compilable, CompiledQuery, InsertQueryBuilder, InsertResult } from 'kysely';
import type {
  KeySelector,
  OutboxTable,
  Receipt,
  ReceiptLedger,
  ScopedKey,
  StoreDatabase,
} from '../../idempotency/index.js';
import { outboxTableOf } from '../outbox/outbox-table.js';
import { isDatabaseFault } from '../platform/database/database.error.js';
import { Database } from '../platform/database/database.js';
import { precompile } from '../platform/database/precompile.js';
import type { Tables } from '../platform/database/tables.js';
import { isStorable } from '../platform/validation/storable-text.js';

/** Times are milliseconds since the epoch. */
interface ReceiptRow {
  tenant_id: string;
  idempotency_key: string;
  user_id: string;
  method: string;
  path: string;
  fingerprint: string;
  status: number;
  payload: Buffer;
  created_at: number;
  expires_at: number;
}

interface Now {
  now: number;
}

declare module '../platform/database/tables.js' {
  interface Tables {
    receipts: ReceiptRow;
  }
}

const IDENTITY = ['tenant_id', 'idempotency_key', 'user_id'] as const;
const CONTENT = [
  'method',
  'path',
  'fingerprint',
  'status',
  'payload',
  'created_at',
  'expires_at',
] as const;

/** A claim would wait for SQLite's one writer, which the request that holds the key may have. */
const NEEDS_POSTGRESQL =
  'it needs PostgreSQL, and DATABASE_URL names SQLite. Use memory, with which receipts still ' +
  'make each write commit once';

/** Receipts in the CMS's own database, so that they commit with what the route wrote. */
@Injectable()
export class DatabaseLedger implements ReceiptLedger {
  readonly outbox: OutboxTable;
  // Every keyed write makes some of these queries.
  private readonly clearing: (values: ScopedKey & Now) => CompiledQuery;
  private readonly plainInsertion: (values: ReceiptRow) => CompiledQuery;
  private readonly insertion: (values: ReceiptRow & Now) => CompiledQuery;
  private readonly lookUp: (values: ScopedKey & Now) => CompiledQuery<ReceiptRow>;

  constructor(private readonly database: Database) {
    this.outbox = outboxTableOf(database);
    this.clearing = precompile((values: ScopedKey & Now) =>
      database.query
        .deleteFrom('receipts')
        .where((row) => row.and(columnsOf(values)))
        .where('expires_at', '<=', values.now),
    );
    this.plainInsertion = precompile((values: ReceiptRow) => this.insertRow(values));
    this.insertion = precompile((values: ReceiptRow & Now) => this.insertUnlessLive(values));
    this.lookUp = precompile((values: ScopedKey & Now) => this.selectLive(values, values.now));
  }

  transaction<T>(work: () => Promise<T>): Promise<T> {
    return this.database.transaction(work);
  }

  savepoint<T>(work: () => Promise<T>): Promise<T> {
    return this.database.transaction(work);
  }

  transactionEnd(): Promise<void> | undefined {
    return this.database.transactionEnd();
  }

  async insert(receipt: Receipt): Promise<boolean> {
    const insertion = this.insertion(Object.assign(toRow(receipt), { now: Date.now() }));
    return (await this.database.execute(insertion)).numAffectedRows === 1n;
  }

  /** Saves a round trip, which only PostgreSQL has. */
  insertWithCommit(receipt: Receipt): boolean {
    const { database } = this;
    if (database.engine === 'sqlite' || database.isNested) return false;
    const { tenantId, userId, key } = receipt;
    database.defer(this.clearing({ tenantId, userId, key, now: Date.now() }));
    database.defer(this.plainInsertion(toRow(receipt)));
    return true;
  }

  async find(selector: KeySelector): Promise<Receipt[]> {
    if (!canMatch(selector)) return [];
    const { tenantId, key, userId } = selector;
    const now = Date.now();
    const selection =
      userId === undefined
        ? this.selectLive(selector, now).compile()
        : this.lookUp({ tenantId, key, userId, now });
    return (await this.database.lookUp(selection)).rows.map(toReceipt);
  }

  async delete(selector: KeySelector): Promise<void> {
    if (!canMatch(selector)) return;
    const receipts = this.database.query.deleteFrom('receipts');
    await receipts.where((row) => row.and(columnsOf(selector))).execute();
  }

  async deleteTenant(tenantId: string): Promise<void> {
    await this.database.query.deleteFrom('receipts').where('tenant_id', '=', tenantId).execute();
  }

  async purge(limit: number): Promise<number> {
    const { query } = this.database;
    // Skipping locked rows lets replicas purge side by side, and spares one that is being replaced.
    const expired = query
      .selectFrom('receipts')
      .select(IDENTITY)
      .where('expires_at', '<=', Date.now())
      .orderBy('expires_at')
      .limit(limit)
      .forUpdate()
      .skipLocked();
    const { numDeletedRows } = await query
      .deleteFrom('receipts')
      .where((row) => row(row.refTuple(...IDENTITY), 'in', expired.$asTuple(...IDENTITY)))
      .executeTakeFirstOrThrow();
    return Number(numDeletedRows);
  }

  isLockTimeout(error: unknown): boolean {
    const lostKey = isDatabaseFault(error, 'unique') && error.constraint === 'receipts_pkey';
    return lostKey || isDatabaseFault(error, 'lock_timeout');
  }

  storeDatabase(): Promise<StoreDatabase> {
    const { createPool } = this.database;
    return createPool
      ? Promise.resolve({ keysTable: 'idempotency_keys', receiptsTable: 'receipts', createPool })
      : Promise.reject(new Error(NEEDS_POSTGRESQL));
  }

  private selectLive(selector: KeySelector, now: number): Compilable<ReceiptRow> {
    return this.database.query
      .selectFrom('receipts')
      .selectAll()
      .where((row) => row.and(columnsOf(selector)))
      .where('expires_at', '>', now);
  }

  private insertRow(values: ReceiptRow): InsertQueryBuilder<Tables, 'receipts', InsertResult> {
    const columns = [...IDENTITY, ...CONTENT];
    return this.database.query
      .insertInto('receipts')
      .values(Object.fromEntries(columns.map((c) => [c, values[c]])) as unknown as ReceiptRow);
  }

  private insertUnlessLive(values: ReceiptRow & Now): Compilable {
    return this.insertRow(values).onConflict((conflict) =>
      conflict
        .columns(IDENTITY)
        .doUpdateSet((row) => Object.fromEntries(CONTENT.map((c) => [c, row.ref(`excluded.${c}`)])))
        .where('receipts.expires_at', '<=', values.now),
    );
  }
}

/** An admin may ask for any text, but no receipt has one that the database would refuse. */
function canMatch({ key, userId = '' }: KeySelector): boolean {
  return isStorable(key) && isStorable(userId);
}

function columnsOf({ tenantId, key, userId }: KeySelector): Partial<ReceiptRow> {
  return { tenant_id: tenantId, idempotency_key: key, user_id: userId };
}

function toRow(receipt: Receipt): ReceiptRow {
  const { method, path, fingerprint, status, payload } = receipt;
  return {
    tenant_id: receipt.tenantId,
    idempotency_key: receipt.key,
    user_id: receipt.userId,
    method,
    path,
    fingerprint,
    status,
    payload,
    created_at: receipt.createdAt.getTime(),
    expires_at: receipt.expiresAt.getTime(),
  };
}

function toReceipt(row: ReceiptRow): Receipt {
  const { tenant_id, idempotency_key, user_id, created_at, expires_at, ...content } = row;
  return {
    tenantId: tenant_id,
    key: idempotency_key,
    userId: user_id,
    ...content,
    createdAt: new Date(created_at),
    expiresAt: new Date(expires_at),
  };
}
