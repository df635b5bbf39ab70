import { PostgresAdapter, PostgresIntrospector, PostgresQueryCompiler } from 'kysely';
import pg from 'pg';
import { DatabaseError } from '../database.error.js';
import { LOCK_TIMEOUT_MS, plain } from './engine.js';
import type { Engine, LockMode, Rows, Session, Statement } from './engine.js';
import { PostgresConnection, SILENCE_TIMEOUT_MS } from './postgres.connection.js';

/** How long a paused process may keep its row locks. */
const IDLE_IN_TRANSACTION_MS = 10_000;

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
    const connection = await PostgresConnection.from(this.pool);
    const orDiscard = (sql: string): Promise<{ command: string }> =>
      connection.query(plain(sql)).catch((error: unknown) => {
        connection.release({ discard: true });
        throw error;
      });

    await orDiscard('begin');
    return {
      query: (statement) => connection.query(statement),
      async commit() {
        const { command } = await orDiscard('commit');
        connection.release();
        if (command !== 'COMMIT') throw new DatabaseError('other', 'the commit was rolled back');
      },
      rollback: () =>
        orDiscard('rollback').then(
          () => connection.release(),
          () => undefined,
        ),
    };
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
