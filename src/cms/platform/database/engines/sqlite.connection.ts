import Libsql from 'libsql';
import { DatabaseError, type DatabaseFault } from '../database.error.js';
import type { Rows, Statement } from './engine.js';

const MAX_PREPARED = 500;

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
  private readonly prepared = new Map<string, Prepared>();

  /** The event loop stands still while SQLite waits, so `busyTimeoutMs` must be small. */
  constructor(path: string, busyTimeoutMs: number) {
    this.db = new Libsql(path);
    this.exec(`pragma busy_timeout = ${busyTimeoutMs}`);
  }

  get inTransaction(): boolean {
    return this.db.inTransaction;
  }

  exec(sql: string): void {
    try {
      this.db.exec(sql);
    } catch (error) {
      throw classify(error);
    }
  }

  query({ sql, parameters }: Statement): Rows {
    const values = parameters.map(toBindable);
    try {
      const { statement, givesRows } = this.prepare(sql);
      if (givesRows) return { rows: statement.all(values).map(withBuffers) };
      return { rows: [], numAffectedRows: BigInt(statement.run(values).changes) };
    } catch (error) {
      throw classify(error);
    }
  }

  close(): void {
    this.prepared.clear();
    this.db.close();
  }

  private prepare(sql: string): Prepared {
    let prepared = this.prepared.get(sql);
    if (!prepared) {
      if (this.prepared.size >= MAX_PREPARED) this.prepared.clear();
      const statement = this.db.prepare(sql);
      prepared = { statement, givesRows: statement.reader };
      this.prepared.set(sql, prepared);
    }
    return prepared;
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
  if (Buffer.isBuffer(value)) return value;
  throw new DatabaseError('other', `a value of type ${typeof value} can't be bound`);
}

function withBuffers(row: unknown): unknown {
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
