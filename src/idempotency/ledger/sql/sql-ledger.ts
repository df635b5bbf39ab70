import type { KeySelector } from '../../ports/model.js';
import type { OutboxTable } from '../../ports/outbox-table.js';
import type { WorkTable } from '../../ports/work-table.js';
import { ReceiptLedger, type Receipt, type ReceiptSelector } from '../receipt-ledger.js';
import type { ReceiptStamp } from '../receipt-ledger.js';
import { LedgerError } from '../transaction.js';
import { SqlOutboxTable, type SqlRunner } from './sql-outbox-table.js';
import { SqlTransaction, type SqlConnection } from './sql-transaction.js';
import { SqlWorkTable } from './sql-work-table.js';
import { joined, raw, sql } from './sql.js';
import type { Sql, SqlDialect, SqlResult, SqlStatement, TimeColumns } from './sql.js';

/** Where an {@link SqlLedger} keeps its rows. */
export interface SqlLedgerOptions {
  readonly dialect: SqlDialect;
  /** Goes before the names of the tables, such as a quoted schema and a dot. */
  readonly tablePrefix?: string;
  /** How the receipts keep their times, if not as the dialect does. */
  readonly receiptTime?: TimeColumns;
  /** How long a query waits for an inner transaction that does nothing. Default 30,000. */
  readonly maxWaitMs?: number;
}

/** What a statement that runs by itself does, for a ledger that treats them differently. */
export type StatementKind = 'write' | 'look-up' | 'scan';

interface ReceiptRow {
  user_id: string;
  method: string;
  path: string;
  fingerprint: string;
  payload: Buffer;
  // Numbers come as text or as numbers, as the host's type parsers have it.
  status: number | string;
  created_ms: number | string;
  expires_ms: number | string;
}

/** Past this many, a write is sent at once, so that a long loop of them takes level memory. */
const MAX_DEFERRED = 100;

const COLUMNS = ['method', 'path', 'fingerprint', 'status', 'payload', 'created_at', 'expires_at'];
const ID = raw('tenant_id, idempotency_key, user_id');
const CONTENT = raw(COLUMNS.join(', '));
const REPLACE_CONTENT = raw(COLUMNS.map((column) => `${column} = excluded.${column}`).join(', '));

/**
 * A ledger in an SQL database, with receipts, the outbox and unfinished work. A subclass only says
 * how to reach the database: {@link connect}, {@link queryAlone} and {@link isContention}.
 */
export abstract class SqlLedger extends ReceiptLedger<SqlTransaction> {
  override readonly outbox: OutboxTable;
  override readonly work: WorkTable;
  private readonly dialect: SqlDialect;
  protected readonly receipts: Sql;
  private readonly time: TimeColumns;

  constructor({ dialect, tablePrefix = '', receiptTime, maxWaitMs }: SqlLedgerOptions) {
    super(maxWaitMs);
    this.dialect = dialect;
    this.receipts = raw(`${tablePrefix}receipts`);
    this.time = receiptTime ?? dialect.time;
    const runner: SqlRunner = {
      dialect,
      query: (statement, kind) => this.query(statement, kind),
      write: (statement) => this.write(statement.compile(dialect)),
      addMessage: (statement, joins) => this.addMessage({ ...statement.compile(dialect), joins }),
      fence: (statement) => this.fence(statement),
      transaction: (work) => this.transaction(work),
    };
    this.outbox = this.createOutbox(runner, `${tablePrefix}outbox`);
    this.work = this.createWork(runner, `${tablePrefix}outbox`);
  }

  insert(receipt: Receipt): Promise<boolean> {
    return this.insertAll([receipt]);
  }

  override insertAll(receipts: readonly Receipt[]): Promise<boolean> {
    const { time } = this;
    const rows = receipts.map(
      (one) => sql`(${one.tenantId}, ${one.key}, ${one.userId}, ${one.method}, ${one.path},
        ${one.fingerprint}, ${one.status}, ${one.payload},
        ${time.from(one.createdAt)}, ${time.from(one.expiresAt)})`,
    );
    return this.insertUnlessLive(sql`(${ID}, ${CONTENT}) values ${joined(rows)}`, receipts);
  }

  async find(selector: ReceiptSelector): Promise<Receipt[]> {
    if (!canMatch(selector)) return [];
    const { time } = this;
    const select = sql`select user_id, method, path, fingerprint, status, payload,
        ${time.read(raw('created_at'))} as created_ms, ${time.read(raw('expires_at'))} as expires_ms
      from ${this.receipts} where ${selected(selector)} and expires_at > ${time.now()}`;
    const { rows } = await this.query(select, 'look-up');
    return (rows as ReceiptRow[]).map((row) => ({
      tenantId: selector.tenantId,
      key: selector.key,
      userId: row.user_id,
      method: row.method,
      path: row.path,
      fingerprint: row.fingerprint,
      status: Number(row.status),
      payload: row.payload,
      createdAt: new Date(Number(row.created_ms)),
      expiresAt: new Date(Number(row.expires_ms)),
    }));
  }

  override async findStamps(tenantId: string, keys: readonly string[]): Promise<ReceiptStamp[]> {
    const { time } = this;
    const select = sql`select idempotency_key, user_id, ${time.read(raw('created_at'))} as created_ms
      from ${this.receipts} where tenant_id = ${tenantId}
        and ${this.dialect.isAmong(raw('idempotency_key'), keys)} and expires_at > ${time.now()}`;
    const { rows } = await this.query(select, 'scan');
    return (rows as (ReceiptRow & { idempotency_key: string })[]).map((row) => ({
      tenantId,
      key: row.idempotency_key,
      userId: row.user_id,
      createdAt: new Date(Number(row.created_ms)),
    }));
  }

  async delete(selector: KeySelector): Promise<void> {
    if (!canMatch(selector)) return;
    await this.query(sql`delete from ${this.receipts} where ${selected(selector)}`, 'write');
  }

  override expire(selector: ReceiptSelector, expiresAt: Date): Promise<void> {
    const { time } = this;
    const receipts = this.dialect.byKey?.(this.receipts) ?? this.receipts;
    const update = sql`update ${receipts} set expires_at = ${time.from(expiresAt)}
      where ${selected(selector)} and expires_at > ${time.now()}`;
    return this.write(update.compile(this.dialect));
  }

  async purge(limit: number): Promise<number> {
    const { dialect, receipts } = this;
    const expired = this.expired(dialect.rowId, limit);
    const purge = sql`delete from ${receipts} where ${dialect.isIn(dialect.rowId, expired)}`;
    return Number((await this.query(purge, 'write')).numAffectedRows);
  }

  isLockTimeout(error: unknown): boolean {
    return this.isContention(error) || this.dialect.isFailedAssertion?.(error) === true;
  }

  /** Sends a write with the transaction's next query or its commit, which fails if the write does. */
  defer(statement: SqlStatement): void {
    const { unit } = this;
    if (!unit) throw new LedgerError('A deferred write needs a transaction.');
    const alone = (): Promise<unknown> => this.queryAlone(statement, 'write');
    unit
      .query<unknown>((transaction) => transaction.defer(statement), alone)
      .catch((error: unknown) => unit.fail(error as Error));
  }

  /** Takes a connection for a transaction. Its `BEGIN` may wait for the first statement. */
  protected abstract connect(): Promise<SqlConnection>;

  /** Runs a statement that commits by itself. It should get through while transactions wait. */
  protected abstract queryAlone(statement: SqlStatement, kind: StatementKind): Promise<SqlResult>;

  /** Whether a query gave up waiting for a lock, or lost a deadlock, however a library wraps that. */
  protected abstract isContention(error: unknown): boolean;

  protected begin(): SqlTransaction {
    return new SqlTransaction(() => this.connect());
  }

  protected createOutbox(runner: SqlRunner, name: string): OutboxTable {
    return new SqlOutboxTable(runner, name);
  }

  protected createWork(runner: SqlRunner, name: string): WorkTable {
    return new SqlWorkTable(runner, name);
  }

  /** `rows` has the columns and the values of these receipts. */
  protected async insertUnlessLive(rows: Sql, receipts: readonly Receipt[]): Promise<boolean> {
    const { assert } = this;
    const isExpired = sql`taken.expires_at <= ${this.time.now()}`;
    const insert = sql`insert into ${this.receipts} as taken ${rows}
      on conflict (${ID}) do update set ${REPLACE_CONTENT} where ${assert?.(isExpired) ?? isExpired}`;
    if (!assert)
      return (await this.query(insert, 'write')).numAffectedRows === BigInt(receipts.length);
    await this.write(insert.compile(this.dialect));
    return true;
  }

  /** Skipping locked rows lets replicas purge side by side, and spares one being replaced. */
  protected expired(columns: Sql, limit: number): Sql {
    return sql`select ${columns} from ${this.receipts} where expires_at <= ${this.time.now()}
      order by expires_at limit ${limit} ${this.dialect.skipLocked}`;
  }

  /** Writes an outbox message. */
  protected addMessage(statement: SqlStatement): Promise<void> {
    return this.write(statement);
  }

  /** A write whose result nobody needs. In a transaction it costs no round trip. */
  protected async write(statement: SqlStatement, unit = this.unit): Promise<void> {
    const alone = (): Promise<unknown> => this.queryAlone(statement, 'write');
    const defer = (transaction: SqlTransaction): unknown =>
      transaction.deferredCount < MAX_DEFERRED
        ? transaction.defer(statement)
        : transaction.query(statement);
    await (unit?.query(defer, alone) ?? alone());
  }

  /** A read joins only a transaction that has begun, so that it never begins one. */
  protected query(query: Sql | SqlStatement, kind: StatementKind): Promise<SqlResult> {
    const statement = 'compile' in query ? query.compile(this.dialect) : query;
    const alone = (): Promise<SqlResult> => this.queryAlone(statement, kind);
    const readOnly = kind !== 'write';
    if (readOnly && !this.hasBegun) return alone();
    return this.join((transaction) => transaction.query(statement), alone, { readOnly });
  }

  /** A write that must change a row. */
  private async fence(write: Sql): Promise<boolean> {
    const hasChanged = this.assert?.(sql`exists (select from changed)`);
    if (!hasChanged) return (await this.query(write, 'write')).numAffectedRows === 1n;
    const checked = sql`with changed as (${write} returning 1) select ${hasChanged}`;
    await this.write(checked.compile(this.dialect));
    return true;
  }

  /** Only the outermost unit may leave a check to its commit. A savepoint must fail alone, and at once. */
  protected get defersChecks(): boolean {
    const { unit } = this;
    return unit !== undefined && !unit.parent;
  }

  private get assert(): SqlDialect['assert'] {
    return this.defersChecks ? this.dialect.assert : undefined;
  }
}

/** An admin may ask for any text, but databases refuse a NUL, so no receipt has one. */
export function canMatch({ tenantId, key, userId = '' }: KeySelector): boolean {
  return !(tenantId + key + userId).includes('\0');
}

export function selected({ tenantId, key, userId, stepPrefix }: ReceiptSelector): Sql {
  const ofKey = sql`tenant_id = ${tenantId} and idempotency_key = ${key}`;
  if (userId === undefined) return ofKey;
  if (stepPrefix === undefined) return sql`${ofKey} and user_id = ${userId}`;
  // As a range, the index finds the steps however many users share the key's text.
  return sql`${ofKey}
    and (user_id = ${userId} or user_id > ${stepPrefix} and user_id < ${pastPrefix(stepPrefix)})`;
}

/** A text that sorts after all that start with the prefix. */
export function pastPrefix(prefix: string): string {
  return `${prefix}\u{10ffff}`;
}
