import type { KeySelector, RequestDigest, ScopedKey } from '../../ports/model.js';
import {
  IdempotencyStore,
  type Claim,
  type ClaimRequest,
  type Completion,
  type KeyCounts,
  type KeyPage,
  type KeyRecord,
  type ListQuery,
  type StoreInfo,
} from '../../ports/idempotency-store.js';
import type { StoreDatabase } from '../../ports/store-database.js';
import { AutocommitPool } from './autocommit-pool.js';
import {
  answerOf,
  idColumns,
  recordOf,
  requestColumns,
  requestOf,
  toColumn,
  type KeyRow,
} from './key-row.js';
import { MySqlStatements } from './mysql-statements.js';
import { BATCH_SIZE, Statements } from './statements.js';

/** What an outer join gives where there is no key. */
interface NoKey {
  readonly version: null;
}

const KEY_CONNECTIONS = 4;
const PURGE_INTERVAL_MS = 10_000;

/**
 * Keeps keys in the ledger's SQL database, where each change to a key is one round trip. Its
 * connections are its own: a request that holds one of the ledger's may be waiting for this store.
 */
export class DatabaseStore extends IdempotencyStore {
  readonly info: StoreInfo;
  private readonly sql: Statements;
  private readonly pool: AutocommitPool;
  /** For work whose size is a tenant's, which must hold up no claim. */
  private readonly scans: AutocommitPool;

  private purgeTimer?: NodeJS.Timeout;
  private closed = false;

  constructor(
    database: StoreDatabase,
    timeoutMs: number,
    private readonly onPurgeFailure: (error: unknown) => void,
  ) {
    super();
    const { dialect, keysTable, receiptsTable } = database;
    const reason = `keys are kept in the ledger's ${dialect === 'mysql' ? 'MySQL' : 'PostgreSQL'}`;
    this.info = { backend: 'database', shared: true, reason, degraded: false };
    this.sql = new (dialect === 'mysql' ? MySqlStatements : Statements)(keysTable, receiptsTable);
    this.pool = new AutocommitPool(database, KEY_CONNECTIONS, timeoutMs);
    this.scans = new AutocommitPool(database, 1, timeoutMs);
    this.purgeAfter(PURGE_INTERVAL_MS);
  }

  async claim(id: ScopedKey, { owner, request, lockTtlMs }: ClaimRequest): Promise<Claim> {
    const values = [...idColumns(id), owner, lockTtlMs, ...requestColumns(request)];
    if ((await this.pool.query(this.sql.claimNew, values)).length > 0) return { kind: 'won' };
    for (;;) {
      const [row] = await this.pool.query<KeyRow | NoKey>(this.sql.claim, values);
      // Another claim committed after this statement began. The next one sees it.
      if (!row) continue;
      if (row.version === null) return { kind: 'won' };
      const answer = answerOf(row);
      const first = requestOf(row);
      return answer
        ? { kind: 'finished', request: first, answer }
        : { kind: 'running', request: first };
    }
  }

  renew(id: ScopedKey, owner: string, lockTtlMs: number): Promise<boolean> {
    return this.change(this.sql.renew, id, [owner, lockTtlMs]);
  }

  async finish(id: ScopedKey, completion: Completion): Promise<boolean> {
    const { owner, ttlMs, request, answer, evenIfFree = false } = completion;
    const values = [owner, ttlMs, ...requestColumns(request), answer.status, answer.payload];
    if (await this.change(this.sql.finish, id, values)) return true;
    return evenIfFree && this.change(this.sql.finishIfFree, id, values);
  }

  release(id: ScopedKey, owner: string): Promise<boolean> {
    return this.change(this.sql.release, id, [owner]);
  }

  async peek(id: ScopedKey): Promise<RequestDigest | undefined> {
    const [row] = await this.pool.query<KeyRow>(this.sql.peek, idColumns(id));
    return row && requestOf(row);
  }

  async countReplay(id: ScopedKey): Promise<void> {
    await this.pool.query(this.sql.countReplay, idColumns(id));
  }

  async list({ tenantId, userId, limit, offset }: ListQuery): Promise<KeyPage> {
    const values = [toColumn(tenantId), userId && toColumn(userId), limit, offset];
    const rows = await this.scans.query<(KeyRow | NoKey) & { total: string }>(
      this.sql.list,
      values,
    );
    const keys = rows.flatMap((row) => (row.version === null ? [] : recordOf(tenantId, row)));
    return { keys, total: Number(rows[0]?.total) };
  }

  async count(tenantId: string): Promise<KeyCounts> {
    const [row] = await this.scans.query<{ completed: string; running: string }>(this.sql.count, [
      toColumn(tenantId),
    ]);
    return { completed: Number(row?.completed), inFlight: Number(row?.running) };
  }

  async find(selector: KeySelector): Promise<KeyRecord[]> {
    const rows = await this.scans.query<KeyRow>(this.sql.find, selectorColumns(selector));
    return rows.map((row) => recordOf(selector.tenantId, row));
  }

  async delete(selector: KeySelector): Promise<void> {
    await this.pool.query(this.sql.delete, selectorColumns(selector));
  }

  async deleteTenant(tenantId: string): Promise<void> {
    for (;;) {
      const removed = await this.scans.query(this.sql.deleteTenant, [toColumn(tenantId)]);
      if (removed.length < BATCH_SIZE) return;
    }
  }

  async ping(): Promise<void> {
    await this.pool.query(this.sql.probe);
  }

  /** Removes one batch of expired keys. True if there may be more. */
  async purge(): Promise<boolean> {
    return (await this.scans.query(this.sql.purge)).length === BATCH_SIZE;
  }

  async close(): Promise<void> {
    this.closed = true;
    clearTimeout(this.purgeTimer);
    await Promise.all([this.pool.close(), this.scans.close()]);
  }

  private purgeAfter(delayMs: number): void {
    if (this.closed) return;
    this.purgeTimer = setTimeout(() => {
      void this.purge()
        .catch(this.onPurgeFailure)
        .then((hasMore) => this.purgeAfter(hasMore ? 0 : PURGE_INTERVAL_MS));
    }, delayMs).unref();
  }

  private async change(sql: string, id: ScopedKey, values: unknown[]): Promise<boolean> {
    return (await this.pool.query(sql, [...idColumns(id), ...values])).length > 0;
  }
}

function selectorColumns({ tenantId, key, userId }: KeySelector): unknown[] {
  return [toColumn(tenantId), toColumn(key), userId && toColumn(userId)];
}
