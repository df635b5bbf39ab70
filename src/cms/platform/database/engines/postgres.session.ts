import { DatabaseError } from '../database.error.js';
import { LOCK_TIMEOUT_MS, plain, type Rows, type Session, type Statement } from './engine.js';
import type { PostgresConnection } from './postgres.connection.js';
import { lastOf, type Reply } from './postgres.pipeline.js';

/** A statement that takes this long is taken to have waited. Later ones may always wait as long. */
const WAIT_MS = 250;

const COMMIT = plain('commit');
const ROLLBACK = plain('rollback');
const NO_TIME_LIMIT = plain('set local statement_timeout = 0');

/**
 * A transaction whose waits for locks share one `LOCK_TIMEOUT_MS`, as on SQLite. Its `BEGIN`
 * travels with its first statement.
 */
export class PostgresSession implements Session {
  private lockTimeoutMs = LOCK_TIMEOUT_MS;
  private hasBegun = false;

  constructor(private readonly connection: PostgresConnection) {}

  async query(statement: Statement, ahead: readonly Statement[] = []): Promise<Rows> {
    const startedAt = performance.now();
    const replies = await this.send([...ahead, statement]);
    const tookMs = Math.round(performance.now() - startedAt);
    if (tookMs >= WAIT_MS && !statement.slow) {
      this.lockTimeoutMs = Math.max(WAIT_MS, this.lockTimeoutMs - tookMs);
      await this.send([plain(`set local lock_timeout = ${this.lockTimeoutMs}`)]);
    }
    return lastOf(replies);
  }

  async commit(ahead: readonly Statement[] = []): Promise<void> {
    await this.commitAfter(ahead);
  }

  async rollback(): Promise<void> {
    try {
      if (this.hasBegun) await this.send([ROLLBACK]);
      this.connection.release();
    } catch {
      this.connection.release({ discard: true });
    }
  }

  /** Commits by itself, and gives what each statement gave. */
  async runAlone(statements: readonly Statement[]): Promise<Rows[]> {
    const replies = await this.commitAfter(statements);
    return replies.slice(-statements.length - 1, -1);
  }

  private async commitAfter(ahead: readonly Statement[]): Promise<Reply[]> {
    const replies = await this.send([...ahead, COMMIT]).catch(async (error: unknown) => {
      await this.rollback();
      throw error;
    });
    this.connection.release();
    if (replies.at(-1)?.command === 'COMMIT') return replies;
    throw new DatabaseError('other', 'the commit was rolled back');
  }

  private send(statements: Statement[]): Promise<Reply[]> {
    // Lifted each time, since rolling back to a savepoint brings the limit back. A transaction
    // that has failed takes nothing but its rollback.
    if (statements.some(({ slow, sql }) => slow && !sql.startsWith('rollback'))) {
      statements.unshift(NO_TIME_LIMIT);
    }
    if (!this.hasBegun) statements.unshift(...this.connection.opening);
    this.hasBegun = true;
    return this.connection.query(statements);
  }
}
