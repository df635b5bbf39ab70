import { DatabaseError } from '../database.error.js';
import { LOCK_TIMEOUT_MS, plain, type Rows, type Session, type Statement } from './engine.js';
import type { PostgresConnection } from './postgres.connection.js';

/** A statement that takes this long is taken to have waited. Later ones may always wait as long. */
const WAIT_MS = 250;

/** A transaction whose waits for locks share one `LOCK_TIMEOUT_MS`, as on SQLite. */
export class PostgresSession implements Session {
  private lockTimeoutMs = LOCK_TIMEOUT_MS;

  private constructor(private readonly connection: PostgresConnection) {}

  static async begin(connection: PostgresConnection): Promise<PostgresSession> {
    const session = new PostgresSession(connection);
    await session.orDiscard(connection.begin());
    return session;
  }

  async query(statement: Statement): Promise<Rows> {
    if (statement.slow) return this.withoutTimeLimit(statement);
    const startedAt = performance.now();
    const rows = await this.connection.query(statement);
    const tookMs = Math.round(performance.now() - startedAt);
    if (tookMs >= WAIT_MS) {
      this.lockTimeoutMs = Math.max(WAIT_MS, this.lockTimeoutMs - tookMs);
      await this.connection.query(plain(`set local lock_timeout = ${this.lockTimeoutMs}`));
    }
    return rows;
  }

  async commit(): Promise<void> {
    const { command } = await this.orDiscard(this.connection.query(plain('commit')));
    this.connection.release();
    if (command !== 'COMMIT') throw new DatabaseError('other', 'the commit was rolled back');
  }

  rollback(): Promise<void> {
    return this.orDiscard(this.connection.query(plain('rollback'))).then(
      () => this.connection.release(),
      () => undefined,
    );
  }

  /** Lifted each time, since rolling back to a savepoint brings the limit back. */
  private async withoutTimeLimit(statement: Statement): Promise<Rows> {
    // A transaction that has failed takes nothing but its rollback.
    if (!statement.sql.startsWith('rollback')) {
      await this.connection.query(plain('set local statement_timeout = 0'));
    }
    return this.connection.query(statement);
  }

  private orDiscard<T>(step: Promise<T>): Promise<T> {
    return step.catch((error: unknown) => {
      this.connection.release({ discard: true });
      throw error;
    });
  }
}
