import { PostgresAdapter, PostgresIntrospector, PostgresQueryCompiler } from 'kysely';
import pg from 'pg';
import { LOCK_TIMEOUT_MS } from './engine.js';
import type { Engine, LockMode, Rows, Session, Statement } from './engine.js';
import { PostgresConnection, SILENCE_TIMEOUT_MS } from './postgres.connection.js';
import { PostgresSession } from './postgres.session.js';

/** How long a paused process may keep its row locks. */
const IDLE_IN_TRANSACTION_MS = 10_000;
/** `lock_timeout` counts for each lock, and a statement that queues for a row waits for two. */
const STATEMENT_TIMEOUT_MS = LOCK_TIMEOUT_MS + 500;

export class PostgresEngine implements Engine {
  readonly name = 'postgres';
  readonly dialect: Engine['dialect'] = {
    createAdapter: () => new PostgresAdapter(),
    createIntrospector: (db) => new PostgresIntrospector(db),
    createQueryCompiler: () => new PostgresQueryCompiler(),
  };
  private readonly pool: pg.Pool;

  constructor(url: string, maxConnections: number) {
    this.pool = new pg.Pool({
      connectionString: url,
      max: maxConnections,
      application_name: 'onceward',
      connectionTimeoutMillis: SILENCE_TIMEOUT_MS,
      idleTimeoutMillis: 60_000,
      keepAlive: true,
      lock_timeout: LOCK_TIMEOUT_MS,
      statement_timeout: STATEMENT_TIMEOUT_MS,
      idle_in_transaction_session_timeout: IDLE_IN_TRANSACTION_MS,
      types: typesAsOnSqlite(),
    });
    // Unheard, a lost connection would end the process. The next query on it reports the loss.
    const ignore = (): void => undefined;
    this.pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
  }

  async read(statement: Statement): Promise<Rows> {
    const connection = await PostgresConnection.from(this.pool);
    try {
      return await connection.query(statement);
    } finally {
      connection.release();
    }
  }

  write(statement: Statement): Promise<Rows> {
    return this.read(statement);
  }

  async begin(): Promise<Session> {
    return PostgresSession.begin(await PostgresConnection.from(this.pool));
  }

  lockStatement(name: string, mode: LockMode): Statement {
    const lock = mode === 'shared' ? 'pg_advisory_xact_lock_shared' : 'pg_advisory_xact_lock';
    return { sql: `select ${lock}(hashtextextended($1, 0))`, parameters: [name] };
  }

  close(): Promise<void> {
    return this.pool.end();
  }
}

/** Counts come back as numbers and JSON as its text, so that rows are alike on both engines. */
function typesAsOnSqlite(): pg.CustomTypesConfig {
  const { INT8, JSON, JSONB } = pg.types.builtins;
  const types = new pg.TypeOverrides();
  types.setTypeParser(INT8, Number);
  types.setTypeParser(JSON, String);
  types.setTypeParser(JSONB, String);
  return types;
}
