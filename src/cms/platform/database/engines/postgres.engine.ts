import DataLoader from 'dataloader';
import { PostgresAdapter, PostgresIntrospector, PostgresQueryCompiler } from 'kysely';
import pg from 'pg';
import type { FairSemaphore } from '../../admission/fair-semaphore.js';
import { LOCK_TIMEOUT_MS } from './engine.js';
import type { Engine, LockMode, Rows, Session, Statement, Usage } from './engine.js';
import { PostgresConnection, SILENCE_TIMEOUT_MS, type Timeouts } from './postgres.connection.js';
import { SCAN_WAIT_MS, slotsOf } from './slots.js';

const TIMEOUTS: Timeouts = {
  lock_timeout: String(LOCK_TIMEOUT_MS),
  // `lock_timeout` counts for each lock, and a statement that queues for a row waits for two.
  statement_timeout: String(LOCK_TIMEOUT_MS + 500),
  // How long a paused process may keep its row locks.
  idle_in_transaction_session_timeout: '10000',
};

/** Past this, a further connection lets the server use another core. */
const MAX_LOOK_UPS_TOGETHER = 16;

/** Counts come back as numbers and JSON as its text, so that rows are alike on both engines. */
const TYPES = new pg.TypeOverrides();
TYPES.setTypeParser(pg.types.builtins.INT8, Number);
TYPES.setTypeParser(pg.types.builtins.JSON, String);
TYPES.setTypeParser(pg.types.builtins.JSONB, String);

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
  private readonly connections: FairSemaphore;
  private readonly scans: FairSemaphore;
  /** Each tenant's look-ups of this turn of the event loop. */
  private readonly lookUps = new Map<string, DataLoader<Statement, Rows>>();

  constructor(url: string, maxConnections: number) {
    // The pool has one more, for the probe, so that nobody ever waits in the pool's own queue.
    const slots = Math.max(1, maxConnections - 1);
    this.connections = slotsOf('DATABASE_MAX_CONNECTIONS', slots, SILENCE_TIMEOUT_MS);
    // Scans compete for the server's cores, so more of them at once only slows everybody down.
    this.scans = slotsOf('scans at once', Math.max(2, Math.ceil(slots / 3)), SCAN_WAIT_MS);

    const { connectionString, timeouts } = splitTimeouts(url);
    this.timeouts = timeouts;
    this.createPool = (limits): pg.Pool =>
      new pg.Pool({ connectionString, application_name: 'onceward', ...limits });
    this.pool = this.createPool({
      max: slots + 1,
      connectionTimeoutMillis: SILENCE_TIMEOUT_MS,
      idleTimeoutMillis: 60_000,
      keepAlive: true,
      pipeline: true,
      types: TYPES,
    });
    // Unheard, a lost connection would end the process. The next query on it reports the loss.
    const ignore = (): void => undefined;
    this.pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
  }

  read(statement: Statement, usage: Usage): Promise<Rows> {
    if (!usage.slow) return this.write(statement, usage);
    return this.scans.run(usage.tenant, () => this.write(statement, usage));
  }

  /**
   * A round trip costs both ends more than a look-up does, so those of one turn share it. Callers
   * who give the very same object share its result too: it is sent after all of them have asked.
   */
  lookUp(statement: Statement, { tenant }: Usage): Promise<Rows> {
    let loader = this.lookUps.get(tenant);
    if (!loader) {
      const options = { maxBatchSize: MAX_LOOK_UPS_TOGETHER, batchScheduleFn: setImmediate };
      loader = new DataLoader((statements) => this.sendLookUps(statements, tenant), options);
      this.lookUps.set(tenant, loader);
    }
    return loader.load(statement);
  }

  async write(statement: Statement, { tenant }: Usage): Promise<Rows> {
    const connection = await this.connect(tenant);
    return connection.queryAlone(statement).finally(() => connection.release());
  }

  begin({ tenant }: Usage): Promise<Session> {
    return this.connect(tenant);
  }

  async probe(statement: Statement): Promise<Rows> {
    const connection = await PostgresConnection.from(this.pool, this.timeouts);
    return connection.queryAlone(statement).finally(() => connection.release());
  }

  lockStatement(name: string, mode: LockMode): Statement {
    const lock = mode === 'shared' ? 'pg_advisory_xact_lock_shared' : 'pg_advisory_xact_lock';
    return { sql: `select ${lock}(hashtextextended($1, 0))`, parameters: [name] };
  }

  close(): Promise<void> {
    return this.pool.end();
  }

  private async sendLookUps(
    statements: readonly Statement[],
    tenant: string,
  ): Promise<(Rows | Error)[]> {
    this.lookUps.delete(tenant);
    const connection = await this.connect(tenant);
    const results = statements.map((each) =>
      connection.queryAlone(each).catch((error: unknown) => error as Error),
    );
    return Promise.all(results).finally(() => connection.release());
  }

  private async connect(tenant: string): Promise<PostgresConnection> {
    const release = await this.connections.acquire(tenant);
    return PostgresConnection.from(this.pool, this.timeouts, release);
  }
}

/**
 * A URL may override the time-outs. They are taken out of it, since `pg` would send them as
 * start-up parameters, which PgBouncer refuses.
 */
function splitTimeouts(url: string): { connectionString: string; timeouts: Timeouts } {
  const [base = '', query = ''] = url.split(/\?(.*)/s);
  const timeouts = { ...TIMEOUTS };
  const others: string[] = [];
  for (const parameter of query.split('&').filter(Boolean)) {
    const [name = '', value] = parameter.split('=');
    if (!Object.hasOwn(TIMEOUTS, name)) others.push(parameter);
    else if (value) timeouts[name] = decodeURIComponent(value);
  }
  return { connectionString: others.length > 0 ? `${base}?${others.join('&')}` : base, timeouts };
}
