import type { Release } from '../../admission/fair-semaphore.js';
import { LOCK_TIMEOUT_MS, plain, type Session, type Usage } from './engine.js';
import { slotsOf } from './slots.js';
import { CHECKPOINT_PAGES, SqliteConnection, whenNotBusy } from './sqlite.connection.js';
import { SqliteThread } from './sqlite.thread.js';
import { QUERIES_MS, WRITERS_MS, TimeSlice } from './time-slice.js';

/** A transaction that is over this soon has written too little to be worth a checkpoint's flush. */
const BRIEF_MS = 20;

/**
 * Runs one write transaction at a time: an ordinary one on the main thread, which is quickest, and
 * a slow one on a thread, from its first statement to its commit.
 */
export class SqliteWriter {
  private readonly queue = slotsOf('writer', 1, LOCK_TIMEOUT_MS, 'lock_timeout');
  private readonly slice = new TimeSlice();
  private thread?: SqliteThread;
  /** Whoever commits next may have to copy a slow transaction's log, so that is the thread's job. */
  private logIsLong = false;

  private constructor(
    private readonly path: string,
    private readonly connection: SqliteConnection,
  ) {}

  static async open(path: string): Promise<SqliteWriter> {
    const connection = new SqliteConnection(path, 0);
    await whenNotBusy(() => connection.prepareToWrite());
    return new SqliteWriter(path, connection);
  }

  async begin({ tenant, slow }: Usage): Promise<Session> {
    const deadline = Date.now() + LOCK_TIMEOUT_MS;
    const release = await this.queue.acquire(tenant);
    try {
      const onThread = slow || this.logIsLong;
      return oneByOne(
        await (onThread
          ? this.beginOnThread(deadline, release)
          : this.beginHere(deadline, release)),
      );
    } catch (error) {
      release();
      throw error;
    }
  }

  async close(): Promise<void> {
    await this.thread?.close();
    // Leaves everything in the main file, so that a copy of it alone is whole.
    this.connection.close({ checkpoint: true });
  }

  private async beginHere(deadline: number, release: Release): Promise<Session> {
    const { connection, slice } = this;
    await slice.run(WRITERS_MS, () => whenNotBusy(() => connection.begin(), deadline));
    return {
      query: (statement) => slice.run(QUERIES_MS, () => connection.query(statement)),
      commit: () => promised(() => connection.commit()).finally(release),
      rollback: () => quietly(() => connection.rollback()).then(release),
    };
  }

  private async beginOnThread(deadline: number, release: Release): Promise<Session> {
    this.connection.assertOpen();
    if (!this.thread || this.thread.isLost) this.thread = new SqliteThread(this.path);
    const { thread } = this;
    await whenNotBusy(() => thread.begin(), deadline);
    const begunAt = performance.now();
    return {
      query: (statement) => thread.query(statement),
      commit: () => {
        const isBrief = !this.logIsLong && performance.now() - begunAt < BRIEF_MS;
        return thread
          .commit()
          .then(() => (isBrief ? undefined : quietly(() => this.checkpoint(thread))))
          .finally(release);
      },
      rollback: () => quietly(() => thread.rollback()).then(release),
    };
  }

  /** A scan that began before the commit keeps SQLite from copying the log until it is over. */
  private async checkpoint(thread: SqliteThread): Promise<void> {
    const { rows } = await thread.query(plain('pragma wal_checkpoint(passive)'));
    const { log, checkpointed } = rows[0] as { log: number; checkpointed: number };
    this.logIsLong = log - checkpointed > CHECKPOINT_PAGES;
  }
}

/** SQLite has no round trips to save, so statements that come ahead simply run first. */
function oneByOne(session: Session): Session {
  return {
    query: async (statement, ahead) => {
      for (const earlier of ahead) await session.query(earlier, []);
      return session.query(statement, []);
    },
    commit: async (ahead) => {
      try {
        for (const earlier of ahead) await session.query(earlier, []);
      } catch (error) {
        await session.rollback();
        throw error;
      }
      await session.commit([]);
    },
    rollback: () => session.rollback(),
  };
}

function promised<T>(work: () => T | Promise<T>): Promise<T> {
  return new Promise((resolve) => resolve(work()));
}

/** For what comes after the outcome is settled, and can't change it. */
function quietly(work: () => void | Promise<void>): Promise<void> {
  return promised(work).catch(() => undefined);
}
