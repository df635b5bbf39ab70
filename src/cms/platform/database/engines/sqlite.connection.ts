import { setTimeout as sleep } from 'node:timers/promises';
import { isUint8Array } from 'node:util/types';
import Libsql from 'libsql';
import { LRUCache } from 'lru-cache';
import { DatabaseError, isDatabaseFault, type DatabaseFault } from '../database.error.js';
import { LOCK_TIMEOUT_MS, type Rows, type Statement } from './engine.js';

const MAX_PREPARED = 500;
/**
 * A larger statement is not kept. A bulk insert takes about a megabyte, each number of rows makes
 * another, and `libsql` frees one that was kept for a while only at a full garbage collection.
 */
const MAX_KEPT_PARAMETERS = 1000;

/** At this length a commit copies the log into the main file. At the usual 1,000, every 60th create would. */
export const CHECKPOINT_PAGES = 4_000;

const FAULTS: readonly (readonly [RegExp, DatabaseFault])[] = [
  [/^SQLITE_CONSTRAINT_(UNIQUE|PRIMARYKEY)/, 'unique'],
  [/^SQLITE_CONSTRAINT_FOREIGNKEY/, 'foreign_key'],
  [/^SQLITE_(BUSY|LOCKED)/, 'lock_timeout'],
  [/^SQLITE_(CANTOPEN|CORRUPT|FULL|IOERR|NOMEM|NOTADB|READONLY)/, 'unavailable'],
];

interface Prepared {
  readonly statement: Libsql.Statement;
  readonly givesRows: boolean;
}

/** One connection to the file, and the only code that hands values to `libsql`. */
export class SqliteConnection {
  private readonly db: Libsql.Database;
  private readonly prepared = new LRUCache<string, Prepared>({ max: MAX_PREPARED });

  /** The thread stands still while SQLite waits, so on the main one `busyTimeoutMs` must be 0. */
  constructor(path: string, busyTimeoutMs: number) {
    this.db = new Libsql(path);
    this.exec(`pragma busy_timeout = ${busyTimeoutMs}`);
  }

  /** `libsql` panics at any use of a closed connection. */
  assertOpen(): void {
    if (!this.db.open) throw new DatabaseError('unavailable', 'the database has been closed');
  }

  prepareToWrite(): void {
    this.exec('pragma journal_mode = wal; pragma synchronous = full; pragma foreign_keys = on');
    this.exec(`pragma wal_autocheckpoint = ${CHECKPOINT_PAGES}`);
  }

  begin(): void {
    this.exec('begin immediate');
  }

  /** Leaves no transaction open, even if it fails. */
  commit(): void {
    try {
      this.exec('commit');
    } finally {
      this.rollback();
    }
  }

  rollback(): void {
    if (this.db.open && this.db.inTransaction) this.exec('rollback');
  }

  query({ sql, parameters }: Statement): Rows {
    this.assertOpen();
    const values = parameters.map(toBindable);
    try {
      const { statement, givesRows } = this.prepare(sql, values.length <= MAX_KEPT_PARAMETERS);
      if (givesRows) return { rows: statement.all(values).map(withBuffers) };
      return { rows: [], numAffectedRows: BigInt(statement.run(values).changes) };
    } catch (error) {
      throw classify(error);
    }
  }

  /** Rolls back first, since `libsql` keeps its locks until the last statement is collected. */
  close({ checkpoint = false } = {}): void {
    if (!this.db.open) return;
    this.rollback();
    if (checkpoint) this.exec('pragma wal_checkpoint(truncate)');
    this.prepared.clear();
    this.db.close();
  }

  private exec(sql: string): void {
    this.assertOpen();
    try {
      this.db.exec(sql);
    } catch (error) {
      throw classify(error);
    }
  }

  private prepare(sql: string, keeps: boolean): Prepared {
    let prepared = this.prepared.get(sql);
    if (!prepared) {
      // Reloads a schema that another connection has changed. If the full-text index were the first
      // to notice, SQLite would drop the schema in mid-parse, and report that a table is missing.
      this.db.exec('select 1 from sqlite_schema limit 1');
      const statement = this.db.prepare(sql);
      prepared = { statement, givesRows: statement.reader };
      if (keeps) this.prepared.set(sql, prepared);
    }
    return prepared;
  }
}

/** Waits for another process's lock without blocking the event loop, as `busy_timeout` would. */
export async function whenNotBusy<T>(
  attempt: () => T | Promise<T>,
  deadline = Date.now() + LOCK_TIMEOUT_MS,
): Promise<T> {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!isDatabaseFault(error, 'lock_timeout') || Date.now() >= deadline) throw error;
      await sleep(1 + Math.random() * 4);
    }
  }
}

/** `libsql` aborts the process on a type that it doesn't know, and cuts text at a NUL. */
function toBindable(value: unknown): unknown {
  if (typeof value === 'string') {
    if (value.includes('\0')) throw new DatabaseError('unstorable_text', 'text holds a NUL');
    return value;
  }
  if (typeof value === 'boolean') return value ? 1n : 0n;
  // Every number would be bound as a real, and 1 would become the text "1.0".
  if (typeof value === 'number') return Number.isSafeInteger(value) ? BigInt(value) : value;
  if (value === null || value === undefined) return null;
  if (isUint8Array(value)) return value;
  throw new DatabaseError('other', `a value of type ${typeof value} can't be bound`);
}

/** Bytes come from `libsql` as an `ArrayBuffer`, and from another thread as a `Uint8Array`. */
export function withBuffers(row: unknown): unknown {
  const columns = row as Record<string, unknown>;
  for (const name in columns) {
    const value = columns[name];
    if (typeof value === 'object' && value !== null) {
      columns[name] = Buffer.from(value as ArrayBuffer);
    }
  }
  return columns;
}

function classify(error: unknown): DatabaseError {
  const { code = '', message } = error as { code?: string; message: string };
  const fault = FAULTS.find(([pattern]) => pattern.test(code))?.[1] ?? 'other';
  const constraint = /^UNIQUE constraint failed: (?:index ')?([^']+)/.exec(message)?.[1];
  return new DatabaseError(fault, message, constraint);
}
