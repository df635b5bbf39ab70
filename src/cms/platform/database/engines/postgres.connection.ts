import { hash } from 'node:crypto';
import pg from 'pg';
import type { Release } from '../../admission/fair-semaphore.js';
import { DatabaseError } from '../database.error.js';
import { LOCK_TIMEOUT_MS, plain, type Rows, type Session, type Statement } from './engine.js';
import { classify, unavailable } from './postgres.errors.js';

/** PostgreSQL's settings, by name. */
export type Timeouts = Readonly<Record<string, string>>;

/** Longer than a wait for a lock. A server that is silent for this long counts as gone. */
export const SILENCE_TIMEOUT_MS = 6_000;
const SLOW_TIMEOUT_MS = 30 * 60_000;
/** Their SQL's length counts too, since each number of rows makes a bulk insert another statement. */
const MAX_PREPARED = { count: 500, length: 2 ** 20 };

/** A statement that takes this long is taken to have waited. Later ones may always wait as long. */
const WAIT_MS = 250;

/** Named, whatever the database's default: a query that has waited for a lock must see the change. */
const ISOLATION = 'read committed';

const COMMIT = plain('commit');
const NO_TIME_LIMIT = plain('set local statement_timeout = 0');

/** The names of each client's prepared statements, by their SQL. Null behind a pooler. */
const sessions = new WeakMap<pg.PoolClient, Map<string, string> | null>();

/**
 * A client that is checked out of the pool, for one transaction or for statements that commit by
 * themselves. A transaction's `BEGIN` travels with its first statement, and its waits for locks
 * share one `LOCK_TIMEOUT_MS`, as on SQLite.
 *
 * Behind a pooler such as PgBouncer, each transaction may run in another session of the server, so
 * nothing is left in one: no setting and no prepared statement.
 */
export class PostgresConnection implements Session {
  private prepared?: Map<string, string> | null;
  private lockTimeoutMs = LOCK_TIMEOUT_MS;
  private hasBegun = false;
  private isFull = false;
  private loss?: DatabaseError;

  private constructor(
    private readonly client: pg.PoolClient,
    private readonly timeouts: Timeouts,
    private readonly onRelease?: Release,
  ) {
    this.prepared = sessions.get(client);
  }

  /** `onRelease` is called once the client is back in the pool, or if none could be had. */
  static async from(
    pool: pg.Pool,
    timeouts: Timeouts,
    onRelease?: Release,
  ): Promise<PostgresConnection> {
    let connection: PostgresConnection | undefined;
    try {
      connection = new PostgresConnection(await pool.connect(), timeouts, onRelease);
      if (connection.prepared === undefined) await connection.setUp();
      return connection;
    } catch (error) {
      if (connection) connection.release({ discard: true });
      else onRelease?.();
      throw unavailable(error);
    }
  }

  /** Behind a pooler, the time-outs need a transaction even for this. */
  async queryAlone(statement: Statement): Promise<Rows> {
    const results = await this.send(
      this.prepared ? [statement] : [this.opening(), statement, COMMIT],
    );
    return rowsOf(results[this.prepared ? 0 : 1]);
  }

  async query(statement: Statement, ahead: readonly Statement[] = []): Promise<Rows> {
    const startedAt = performance.now();
    const results = await this.sendInTransaction([...ahead, statement]);
    const tookMs = Math.round(performance.now() - startedAt);
    if (tookMs >= WAIT_MS && !statement.slow) {
      this.lockTimeoutMs = Math.max(WAIT_MS, this.lockTimeoutMs - tookMs);
      await this.send([plain(`set local lock_timeout = ${this.lockTimeoutMs}`)]);
    }
    return rowsOf(results.at(-1));
  }

  async commit(ahead: readonly Statement[] = []): Promise<void> {
    const results = await this.sendInTransaction([...ahead, COMMIT]).finally(() => this.release());
    if (results.at(-1)?.command !== 'COMMIT')
      throw new DatabaseError('other', 'the commit was rolled back');
  }

  async rollback(): Promise<void> {
    try {
      if (this.hasBegun) await this.send([plain('rollback')]);
      this.release();
    } catch {
      this.release({ discard: true });
    }
  }

  /** Gives the client back. One that is in doubt, or full of prepared statements, is closed. */
  release({ discard = false } = {}): void {
    this.client.release(discard || this.loss !== undefined || this.isFull);
    this.onRelease?.();
  }

  /**
   * A server greets a client with the id of the process that serves it, for cancelling queries.
   * A pooler greets before it has picked a process, and so has to make an id up.
   */
  private async setUp(): Promise<void> {
    const { processID } = this.client as pg.PoolClient & { processID: number | null };
    const [result] = await this.send([plain('select pg_backend_pid() as pid')]);
    const isDirect = (result?.rows[0] as { pid: number }).pid === processID;
    // Compiling a query that is expected to be long takes longer than any page should.
    const settings = { ...this.timeouts, default_transaction_isolation: ISOLATION, jit: 'off' };
    if (isDirect) await this.send([plain(set('session', settings))]);
    sessions.set(this.client, (this.prepared = isDirect ? new Map() : null));
  }

  private opening(): Statement {
    const begin = `begin isolation level ${ISOLATION}`;
    return plain(this.prepared ? begin : `${begin}; ${set('local', this.timeouts)}`);
  }

  private sendInTransaction(statements: Statement[]): Promise<pg.QueryResult[]> {
    // Lifted each time, since rolling back to a savepoint brings the limit back.
    if (statements.some(({ slow }) => slow)) statements.unshift(NO_TIME_LIMIT);
    if (!this.hasBegun) statements.unshift(this.opening());
    this.hasBegun = true;
    return this.send(statements);
  }

  /** Pipelines the statements, waits for all of them, and rejects with the first failure. */
  private send(statements: readonly Statement[]): Promise<pg.QueryResult[]> {
    if (this.loss) return Promise.reject(this.loss);
    const timeoutMs = statements.some(({ slow }) => slow) ? SLOW_TIMEOUT_MS : SILENCE_TIMEOUT_MS;
    const { stream } = this.client.connection;
    stream.cork();
    process.nextTick(() => stream.uncork());

    return new Promise((resolve, reject) => {
      const results: pg.QueryResult[] = [];
      let failure: DatabaseError | undefined;
      statements.forEach(({ sql: text, parameters }, index) => {
        const isLast = index === statements.length - 1;
        const name = parameters.length > 0 ? this.nameOf(text) : undefined;
        const query = {
          text,
          name,
          values: parameters as unknown[],
          query_timeout: isLast ? timeoutMs : 0,
        };
        this.client.query(query, (error: Error | null, result) => {
          if (error) failure ??= classify(error);
          else results.push(result);
          if (failure?.fault === 'unavailable') this.loss = failure;
          if (!isLast) return;
          if (failure) reject(failure);
          else resolve(results);
        });
      });
    });
  }

  /** Names a statement by a digest of its SQL, which means the same in any session. */
  private nameOf(sql: string): string | undefined {
    const { prepared } = this;
    if (prepared && !prepared.has(sql)) {
      prepared.set(sql, hash('sha256', sql, 'base64url'));
      let length = 0;
      for (const each of prepared.keys()) length += each.length;
      this.isFull = prepared.size > MAX_PREPARED.count || length > MAX_PREPARED.length;
    }
    return prepared?.get(sql);
  }
}

function rowsOf(result: pg.QueryResult | undefined): Rows {
  return { rows: result?.rows ?? [], numAffectedRows: BigInt(result?.rowCount ?? 0) };
}

function set(scope: 'local' | 'session', settings: Timeouts): string {
  const statements = Object.entries(settings).map(
    ([name, value]) => `set ${scope} ${name} = ${pg.escapeLiteral(value)}`,
  );
  return statements.join('; ');
}
