import pg from 'pg';
import type { DatabaseError } from '../database.error.js';
import { plain, type Statement } from './engine.js';
import type { Release } from './fair-queue.js';
import { classify, unavailable } from './postgres.errors.js';
import { Pipeline, type Prepared, type Reply } from './postgres.pipeline.js';
import type { Timeouts } from './postgres.url.js';

/** Longer than a wait for a lock. A server that is silent for this long counts as gone. */
export const SILENCE_TIMEOUT_MS = 6_000;
const SLOW_TIMEOUT_MS = 30 * 60_000;
const MAX_PREPARED = 500;

/** Named, whatever the database's default: a query that has waited for a lock must see the change. */
const ISOLATION = 'read committed';

const BEGIN = plain(`begin isolation level ${ISOLATION}`);

/** What is known of a client for as long as it lives. */
interface ClientState {
  /** Only for a client that reaches the server itself, and so keeps one session. */
  readonly prepared?: Prepared;
}

const states = new WeakMap<pg.PoolClient, ClientState>();

/**
 * A client that is checked out of the pool. Behind a pooler such as PgBouncer, each transaction may
 * run in another session of the server, so nothing is left in one: no setting and no statement.
 */
export class PostgresConnection {
  private state?: ClientState;
  private loss?: DatabaseError;

  private constructor(
    private readonly client: pg.PoolClient,
    private readonly timeouts: Timeouts,
    private readonly onRelease?: Release,
  ) {
    this.state = states.get(client);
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
      connection.state ??= await connection.setUp();
      return connection;
    } catch (error) {
      if (connection) connection.release({ discard: true });
      else onRelease?.();
      throw unavailable(error);
    }
  }

  /** Whether the time-outs hold outside a transaction too. */
  get ownsSession(): boolean {
    return this.state?.prepared !== undefined;
  }

  /** The statements that begin a transaction. */
  get opening(): Statement[] {
    return this.ownsSession ? [BEGIN] : [BEGIN, ...set('local', this.timeouts)];
  }

  /** Runs the statements in one round trip, until one fails, and gives what each gave. */
  async query(statements: readonly Statement[]): Promise<Reply[]> {
    if (this.loss) throw this.loss;
    try {
      return await this.submit(statements);
    } catch (error) {
      const classified = classify(error);
      if (classified.fault === 'unavailable') this.loss = classified;
      throw classified;
    }
  }

  /** Gives the client back. One that is in doubt, or full of prepared statements, is closed. */
  release({ discard = false } = {}): void {
    const isFull = (this.state?.prepared?.size ?? 0) > MAX_PREPARED;
    this.client.release(discard || this.loss !== undefined || isFull);
    this.onRelease?.();
  }

  /**
   * A server greets a client with the id of the process that serves it, for cancelling queries.
   * A pooler greets before it has picked a process, and so has to make an id up.
   */
  private async setUp(): Promise<ClientState> {
    const { processID } = this.client as pg.PoolClient & { processID: number | null };
    const [reply] = await this.query([plain('select pg_backend_pid() as pid')]);
    const isDirect = (reply?.rows[0] as { pid: number }).pid === processID;
    if (isDirect) {
      // Compiling a query that is expected to be long takes longer than any page should.
      const settings = { ...this.timeouts, default_transaction_isolation: ISOLATION, jit: 'off' };
      await this.query(set('session', settings));
    }
    const state: ClientState = isDirect ? { prepared: new Map() } : {};
    states.set(this.client, state);
    return state;
  }

  private submit(statements: readonly Statement[]): Promise<Reply[]> {
    const timeoutMs = statements.some(({ slow }) => slow) ? SLOW_TIMEOUT_MS : SILENCE_TIMEOUT_MS;
    return new Promise((resolve, reject) => {
      this.client.query(
        new Pipeline(statements, this.state?.prepared, timeoutMs, (error, replies = []) =>
          error ? reject(error) : resolve(replies),
        ),
      );
    });
  }
}

function set(scope: 'local' | 'session', settings: Readonly<Record<string, string>>): Statement[] {
  return Object.entries(settings).map(([name, value]) =>
    plain(`set ${scope} ${name} = ${pg.escapeLiteral(value)}`),
  );
}
