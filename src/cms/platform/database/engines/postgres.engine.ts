import { PostgresAdapter, PostgresIntrospector, PostgresQueryCompiler } from 'kysely';
import pg from 'pg';
import { SCAN_WAIT_MS } from './engine.js';
import type { Engine, LockMode, Rows, Session, Statement, Usage } from './engine.js';
import { FairQueue } from './fair-queue.js';
import { PostgresConnection, SILENCE_TIMEOUT_MS } from './postgres.connection.js';
import { LookUps } from './postgres.look-ups.js';
import { lastOf } from './postgres.pipeline.js';
import { PostgresSession } from './postgres.session.js';
import { splitTimeouts, type Timeouts } from './postgres.url.js';

export class PostgresEngine implements Engine {
  readonly name = 'postgres';
  readonly dialect: Engine['dialect'] = {
    createAdapter: () => new PostgresAdapter(),
    createIntrospector: (db) => new PostgresIntrospector(db),
    createQueryCompiler: () => new PostgresQueryCompiler(),
  };
  readonly createPool: (limits: pg.PoolConfig) => pg.Pool;
  private readonly pool: pg.Pool;
  private readonly timeouts: Timeouts;
  private readonly connections: FairQueue;
  private readonly scans: FairQueue;
  private readonly lookUps = new LookUps(async (statements, tenant) =>
    queryOnce(await this.connect(tenant), statements),
  );

  constructor(url: string, maxConnections: number) {
    // The pool has one more, for the probe, so that nobody ever waits in the pool's own line.
    const places = Math.max(1, maxConnections - 1);
    this.connections = new FairQueue({
      places,
      timeoutMs: SILENCE_TIMEOUT_MS,
      limit: 'DATABASE_MAX_CONNECTIONS',
      fault: 'unavailable',
    });
    // Scans compete for the server's cores, so more of them at once only slows everybody down.
    this.scans = new FairQueue({
      places: Math.max(2, Math.ceil(places / 3)),
      timeoutMs: SCAN_WAIT_MS,
      limit: 'scans at once',
      fault: 'unavailable',
    });

    const { connectionString, timeouts } = splitTimeouts(url);
    this.timeouts = timeouts;
    this.createPool = (limits): pg.Pool =>
      new pg.Pool({ connectionString, application_name: 'onceward', ...limits });
    this.pool = this.createPool({
      max: places + 1,
      connectionTimeoutMillis: SILENCE_TIMEOUT_MS,
      idleTimeoutMillis: 60_000,
      keepAlive: true,
    });
    // Unheard, a lost connection would end the process. The next query on it reports the loss.
    const ignore = (): void => undefined;
    this.pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
  }

  read(statement: Statement, usage: Usage): Promise<Rows> {
    if (!usage.slow) return this.write(statement, usage);
    return this.scans.run(usage.tenant, () => this.write(statement, usage));
  }

  lookUp(statement: Statement, { tenant }: Usage): Promise<Rows> {
    return this.lookUps.add(statement, tenant);
  }

  async write(statement: Statement, { tenant }: Usage): Promise<Rows> {
    return lastOf(await queryOnce(await this.connect(tenant), [statement]));
  }

  async begin({ tenant }: Usage): Promise<Session> {
    return new PostgresSession(await this.connect(tenant));
  }

  async probe(statement: Statement): Promise<Rows> {
    const connection = await PostgresConnection.from(this.pool, this.timeouts);
    return lastOf(await queryOnce(connection, [statement]));
  }

  lockStatement(name: string, mode: LockMode): Statement {
    const lock = mode === 'shared' ? 'pg_advisory_xact_lock_shared' : 'pg_advisory_xact_lock';
    return { sql: `select ${lock}(hashtextextended($1, 0))`, parameters: [name] };
  }

  close(): Promise<void> {
    return this.pool.end();
  }

  private async connect(tenant: string): Promise<PostgresConnection> {
    const release = await this.connections.acquire(tenant);
    return PostgresConnection.from(this.pool, this.timeouts, release);
  }
}

/** Runs statements and gives the connection back. Behind a pooler, time-outs need a transaction. */
async function queryOnce(
  connection: PostgresConnection,
  statements: readonly Statement[],
): Promise<Rows[]> {
  if (!connection.ownsSession) return new PostgresSession(connection).runAlone(statements);
  try {
    return await connection.query(statements);
  } finally {
    connection.release();
  }
}
