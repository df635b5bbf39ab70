import pg from 'pg';
import { DatabaseError, type DatabaseFault } from '../database.error.js';
import type { Rows, Statement } from './engine.js';

/** Longer than a wait for a lock. A server that is silent for this long counts as gone. */
export const SILENCE_TIMEOUT_MS = 6_000;
const SLOW_TIMEOUT_MS = 30 * 60_000;
const MAX_PREPARED = 500;

/** By SQLSTATE, or by its two-character class. */
const FAULTS: Partial<Record<string, DatabaseFault>> = {
  '23505': 'unique',
  '23503': 'foreign_key',
  '55P03': 'lock_timeout',
  '40P01': 'lock_timeout',
  '57014': 'lock_timeout', // the statement timeout, which bounds a queue of locks
  '22021': 'unstorable_text',
  '22P05': 'unstorable_text',
  '25006': 'unavailable', // read-only, as after a failover
  '25P03': 'unavailable', // idle in a transaction for too long
  '0A000': 'unavailable', // a migration changed the columns under a prepared statement
  '08': 'unavailable',
  '53': 'unavailable',
  '57': 'unavailable',
  '58': 'unavailable',
};

/** A client that is checked out of the pool. */
export class PostgresConnection {
  private static readonly preparedOn = new WeakMap<pg.PoolClient, Map<string, string>>();
  private readonly prepared: Map<string, string>;
  private loss?: DatabaseError;

  private constructor(private readonly client: pg.PoolClient) {
    this.prepared = PostgresConnection.preparedOn.get(client) ?? new Map<string, string>();
    PostgresConnection.preparedOn.set(client, this.prepared);
  }

  static async from(pool: pg.Pool): Promise<PostgresConnection> {
    try {
      return new PostgresConnection(await pool.connect());
    } catch (error) {
      throw new DatabaseError('unavailable', describe(error));
    }
  }

  async query(statement: Statement): Promise<Rows & { command: string }> {
    if (this.loss) throw this.loss;
    try {
      const { command, rows, rowCount } = await this.submit(statement);
      return { command, rows, numAffectedRows: BigInt(rowCount ?? 0) };
    } catch (error) {
      const classified = classify(error);
      if (classified.fault === 'unavailable') this.loss = classified;
      throw classified;
    }
  }

  /** Gives the client back. One that is in doubt, or full of prepared statements, is closed. */
  release({ discard = false } = {}): void {
    this.client.release(discard || this.loss !== undefined || this.prepared.size > MAX_PREPARED);
  }

  /** Makes the query object itself: `pg` would copy a config member by member, at some cost. */
  private submit({ sql, parameters, slow }: Statement): Promise<pg.QueryResult> {
    return new Promise((resolve, reject) => {
      const query = new pg.Query(sql, parameters as unknown[], (error, result) =>
        error ? reject(error) : resolve(result),
      );
      const name = parameters.length > 0 ? this.nameOf(sql) : undefined;
      const timeoutMs = slow ? SLOW_TIMEOUT_MS : SILENCE_TIMEOUT_MS;
      this.client.query(Object.assign(query, { name, query_timeout: timeoutMs }));
    });
  }

  private nameOf(sql: string): string {
    const name = this.prepared.get(sql) ?? `s${this.prepared.size}`;
    this.prepared.set(sql, name);
    return name;
  }
}

function classify(error: unknown): DatabaseError {
  // Whatever the server didn't say itself is a broken socket or a timeout.
  if (!(error instanceof pg.DatabaseError))
    return new DatabaseError('unavailable', describe(error));
  const code = error.code ?? '';
  const fault = FAULTS[code] ?? FAULTS[code.slice(0, 2)] ?? 'other';
  return new DatabaseError(fault, error.message, error.constraint);
}

function describe(error: unknown): string {
  if (error instanceof AggregateError) return describe(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}
