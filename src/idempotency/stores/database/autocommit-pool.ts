import type { StoreDatabase, StorePool } from '../../ports/store-database.js';

const MIN_CONNECT_MS = 2000;
/** Only for a server that has vanished. One that stalls keeps its connections. */
const MIN_SILENCE_MS = 15_000;
/** A serialization failure and a deadlock: the statement was undone, and may be sent again. */
const CONFLICTS: readonly unknown[] = ['40001', '40P01'];

const ignore = (): void => undefined;

/**
 * Runs statements that each commit by themselves. None is prepared and no session has state, so
 * a pooler in transaction mode may send each one to another server connection.
 */
export class AutocommitPool {
  private readonly pool: StorePool;

  constructor(
    database: StoreDatabase,
    connections: number,
    private readonly timeoutMs: number,
  ) {
    this.pool = database.createPool({
      max: connections,
      connectionTimeoutMillis: Math.max(MIN_CONNECT_MS, timeoutMs),
      query_timeout: Math.max(MIN_SILENCE_MS, 3 * timeoutMs),
      keepAlive: true,
    });
    // Unheard, a lost connection would end the process. The next query on it reports the loss.
    this.pool.on('error', ignore);
    this.pool.on('connect', (connection) => connection.on('error', ignore));
  }

  async query<Row>(sql: string, values: unknown[] = []): Promise<Row[]> {
    const deadline = performance.now() + this.timeoutMs;
    const connection = await this.pool.connect();
    for (;;) {
      try {
        const { rows } = await connection.query(sql, values);
        connection.release();
        return rows as Row[];
      } catch (error) {
        // The database's default isolation applies, and it may be stricter than read committed.
        if (isConflict(error) && performance.now() < deadline) continue;
        // After a failover the address leads to the new primary, but the connection does not.
        connection.release(true);
        throw withoutRow(error);
      }
    }
  }

  close(): Promise<void> {
    return this.pool.end();
  }
}

function isConflict(error: unknown): boolean {
  const { code, sqlState } = error as { code?: unknown; sqlState?: unknown };
  return CONFLICTS.includes(sqlState ?? code);
}

/** PostgreSQL may quote the row in an error's detail, and a stored answer must not reach a log. */
function withoutRow(error: unknown): unknown {
  delete (error as { detail?: unknown }).detail;
  return error;
}
