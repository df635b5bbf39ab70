import type { Socket } from 'node:net';
import mysql from 'mysql2';
import type { Pool, PoolConnection, PoolOptions, ResultSetHeader, TypeCast } from 'mysql2';
import type { StorePool, StorePoolLimits } from '../../ports/store-database.js';
import { bound } from '../async-context.js';
import { hasCode } from '../driver-errors.js';
import { WAIT_TIMEOUT_MS } from '../pooled/options.js';
import type { SqlResult, SqlStatement } from '../sql/sql.js';
import { DEADLOCK, DUPLICATE_ENTRY } from './errors.js';
import { inSeconds } from './options.js';
import type { Direct } from './query-call.js';

type Detached = <T>(work: () => T) => T;

/** One of the ledger's own statements. */
export interface OwnStatement extends SqlStatement {
  /** Set on an insert for which a duplicate means that no row was written, and is no error. */
  readonly mayCollide?: boolean;
}

const DEADLOCK_RETRIES = 10;
const ignore = (): void => undefined;
const socketOf = (connection: PoolConnection): Partial<Socket> =>
  (connection as unknown as { stream: Socket }).stream;

/** A pool of `mysql2`'s that opens again after it has been closed, and doesn't keep an idle process alive. */
export class ReopeningPool {
  private pool?: Pool;

  constructor(
    private readonly config: PoolOptions,
    private readonly detached: Detached,
    private readonly onOpen: (pool: Pool) => void = ignore,
  ) {}

  get current(): Pool {
    return (this.pool ??= this.open());
  }

  async close(): Promise<void> {
    const { pool } = this;
    this.pool = undefined;
    if (pool) await new Promise((ended) => pool.end(ended));
  }

  private open(): Pool {
    const pool = mysql.createPool({ ...this.config });
    const getConnection = pool.getConnection.bind(pool);
    // A socket's events run in the context that opened it, and a waiter is called by whoever releases.
    pool.getConnection = (callback) => {
      const inCallersContext = bound(callback);
      this.detached(() => getConnection(inCallersContext));
    };
    // Its queries fail with the same error. Unheard, the event would end the process.
    pool.on('connection', (connection) => connection.on('error', ignore));
    pool.on('acquire', (connection) => socketOf(connection).ref?.());
    pool.on('release', (connection) => socketOf(connection).unref?.());
    this.onOpen(pool);
    return pool;
  }
}

/** A pool that only the ledger takes connections from, so that it can set their sessions up once. */
export class SessionPool<Session> extends ReopeningPool {
  private readonly sessions = new WeakMap<PoolConnection, Session>();

  constructor(
    config: PoolOptions,
    detached: Detached,
    private readonly prepare: (connection: PoolConnection) => Promise<Session>,
    onOpen: (pool: Pool) => void = ignore,
  ) {
    super(config, detached, (pool) => {
      // A reset would undo the set-up. Given with the others, these would lose to those in a `uri`.
      Object.assign(pool.config, {
        waitForConnections: true,
        queueLimit: 0,
        resetOnRelease: false,
      });
      onOpen(pool);
    });
  }

  async checkOut(timeoutMs = WAIT_TIMEOUT_MS): Promise<[PoolConnection, Session]> {
    const connection = await new Promise<PoolConnection>((resolve, reject) => {
      let isTooLate = false;
      const timer = setTimeout(() => {
        isTooLate = true;
        reject(new Error(`No connection to MySQL was free in ${timeoutMs} ms.`));
      }, timeoutMs);
      this.current.getConnection((error, free) => {
        clearTimeout(timer);
        if (error) reject(error);
        else if (isTooLate) free.release();
        else resolve(free);
      });
    });
    try {
      const session = this.sessions.get(connection) ?? (await this.prepare(connection));
      this.sessions.set(connection, session);
      return [connection, session];
    } catch (error) {
      discard(connection);
      throw error;
    }
  }
}

/**
 * For the ledger's own statements that commit by themselves. Its connections take several at once,
 * so that a transaction of them is one round trip, and a paused process holds no lock.
 */
export class OwnPool extends SessionPool<true> {
  constructor(
    config: PoolOptions,
    detached: Detached,
    connectionLimit: number,
    lockTimeoutMs: number,
  ) {
    const own = {
      connectionLimit,
      maxIdle: connectionLimit,
      multipleStatements: true,
      queryFormat: undefined,
    };
    // At this level, InnoDB locks no gaps between rows.
    const sql = `set session transaction isolation level read committed;
      set autocommit = 1, completion_type = 0, innodb_lock_wait_timeout = ${inSeconds(lockTimeoutMs)}`;
    super({ ...config, ...own }, detached, (connection) =>
      sendOwn(connection, { sql, parameters: [] }).then(() => true),
    );
  }

  /** Runs the statements as one transaction. Gives the rows of the last that has any. */
  async run(statements: readonly OwnStatement[]): Promise<SqlResult> {
    const [first] = statements;
    const sql = ['start transaction', ...statements.map(inline), 'commit'].join(';\n');
    const statement = first && statements.length === 1 ? first : { sql, parameters: [] };
    for (let retries = DEADLOCK_RETRIES; ; retries--) {
      const [connection] = await this.checkOut();
      try {
        const result = await sendOwn(connection, statement);
        connection.release();
        return result;
      } catch (error) {
        // This also rolls back, and after a failover the next connection leads to the new primary.
        discard(connection);
        if (retries === 0 || !hasCode(error, DEADLOCK)) throw error;
      }
    }
  }
}

/** For `store: 'database'`, whose statements have numbered parameters, and give a row for each that they change. */
export function storePool(
  config: PoolOptions,
  detached: Detached,
  limits: StorePoolLimits,
): StorePool {
  const { max, connectionTimeoutMillis, query_timeout: timeoutMs } = limits;
  const pool = new OwnPool({ ...config, flags: ['-FOUND_ROWS'] }, detached, max, timeoutMs);
  return {
    async connect() {
      const [connection] = await pool.checkOut(connectionTimeoutMillis);
      return {
        async query(text, values) {
          const parameters: unknown[] = [];
          const sql = text.replace(
            /\$(\d+)/g,
            (_, position) => (parameters.push(values[Number(position) - 1]), '?'),
          );
          const { rows, numAffectedRows } = await sendOwn(
            connection,
            { sql, parameters },
            timeoutMs,
          );
          return {
            rows:
              numAffectedRows === undefined
                ? rows
                : Array.from({ length: Number(numAffectedRows) }),
          };
        },
        release: (isBroken) => (isBroken ? discard(connection) : connection.release()),
        on: ignore,
      };
    },
    end: () => pool.close(),
    on: ignore,
  };
}

/** `destroy` alone would wait for a server that is stalled, or is sending rows that nobody reads. */
export function discard(connection: PoolConnection): void {
  connection.destroy();
  socketOf(connection).destroy?.();
}

/** Whatever the application's settings for reading rows are. */
const typeCast: TypeCast = (field) =>
  field.name === 'payload' ? field.buffer() : field.string('utf8');

export function sendOwn(
  connection: Pick<Direct, 'query'> | PoolConnection,
  statement: OwnStatement,
  timeout = WAIT_TIMEOUT_MS,
): Promise<SqlResult> {
  const options = {
    sql: inline(statement),
    values: [],
    typeCast,
    rowsAsArray: false,
    nestTables: false,
    timeout,
  };
  return new Promise((resolve, reject) => {
    (connection as Direct).query(
      options,
      (error: Error | null, result: unknown, fields: unknown) => {
        if (!error) resolve(resultOf(result, fields));
        else if (statement.mayCollide && hasCode(error, DUPLICATE_ENTRY))
          resolve({ rows: [], numAffectedRows: 0n });
        // The statement may hold a stored answer, which must not reach a log.
        else reject(Object.assign(error, { sql: undefined }));
      },
    );
  });
}

/** Text goes as hexadecimal bytes, which no character set or SQL mode reads differently. */
function inline({ sql, parameters }: SqlStatement): string {
  const values = parameters.map((value) =>
    typeof value === 'string' ? Buffer.from(value) : value,
  );
  return mysql.format(sql, values as Buffer[]);
}

function resultOf(result: unknown, fields: unknown): SqlResult {
  if (!Array.isArray(result)) {
    // An update says first how many rows it matched. Without FOUND_ROWS, the other count omits unchanged ones.
    const { info, affectedRows } = result as ResultSetHeader;
    return { rows: [], numAffectedRows: BigInt(/\d+/.exec(info)?.[0] ?? affectedRows) };
  }
  const isOfSeveral =
    Array.isArray(fields) && fields.every((one) => one === undefined || Array.isArray(one));
  return { rows: isOfSeveral ? (result.findLast(Array.isArray) ?? []) : result };
}
