// Each of SQLite's threads loads this file, so it imports only types.
import type { Dialect, QueryResult } from 'kysely';
import type { Pool, PoolConfig } from 'pg';
import type { SqlConnection } from '../../../../idempotency/index.js';

export type EngineName = 'sqlite' | 'postgres';

/** Below the 5 s within which the loser of a race for a key must have its answer. */
export const LOCK_TIMEOUT_MS = 4_000;

/** Who wants a connection, and for what. */
export interface Usage {
  /** Whose share it counts against. */
  readonly tenant: string;
  /** Its cost grows with the data. */
  readonly slow: boolean;
}

export interface Statement {
  readonly sql: string;
  readonly parameters: readonly unknown[];
  /** May take minutes, so silence doesn't mean that the database has gone. */
  readonly slow?: boolean;
}

export type Rows = QueryResult<unknown>;
export type LockMode = 'exclusive' | 'shared';

/** An open transaction, as the module's ledger takes it. */
export type Session = SqlConnection;

/** What differs between SQLite and PostgreSQL. Queries fail with a `DatabaseError`. */
export interface Engine {
  readonly name: EngineName;
  readonly dialect: Omit<Dialect, 'createDriver'>;
  /** Outside any transaction: sees committed rows only. */
  read(statement: Statement, usage: Usage): Promise<Rows>;
  /** A read that takes next to no time, and so may share its round trip with others. */
  lookUp(statement: Statement, usage: Usage): Promise<Rows>;
  /** Outside any transaction: commits by itself. */
  write(statement: Statement, usage: Usage): Promise<Rows>;
  begin(usage: Usage): Promise<Session>;
  /** A read that waits in no line. Make one at a time. */
  probe(statement: Statement): Promise<Rows>;
  /** The statement that holds a named lock until its transaction ends. */
  lockStatement(name: string, mode: LockMode): Statement;
  /** On PostgreSQL, a further plain pool to the same database. Whoever asks for it ends it. */
  readonly createPool?: (limits: PoolConfig) => Pool;
  close(): Promise<void>;
}

export function plain(sql: string): Statement {
  return { sql, parameters: [] };
}
