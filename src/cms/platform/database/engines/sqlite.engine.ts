import { appendFileSync, existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler } from 'kysely';
import type { SelectModifierNode } from 'kysely';
import { isDatabaseFault } from '../database.error.js';
import { LOCK_TIMEOUT_MS, plain } from './engine.js';
import type { Engine, Rows, Session, Statement } from './engine.js';
import { SqliteConnection } from './sqlite.connection.js';
import { WriterQueue } from './writer-queue.js';

/** SQLite has no row locks and needs none: such a select begins the one write transaction. */
class CompilerWithoutRowLocks extends SqliteQueryCompiler {
  protected override visitSelectModifier(node: SelectModifierNode): void {
    if (!node.modifier || node.modifier === 'Distinct') super.visitSelectModifier(node);
  }
}

/** One connection writes, for one transaction at a time. Another reads what is committed. */
export class SqliteEngine implements Engine {
  readonly name = 'sqlite';
  readonly dialect: Engine['dialect'] = {
    createAdapter: () => new SqliteAdapter(),
    createIntrospector: (db) => new SqliteIntrospector(db),
    createQueryCompiler: () => new CompilerWithoutRowLocks(),
  };
  private readonly queue = new WriterQueue();

  private constructor(
    private readonly writer: SqliteConnection,
    private readonly reader: SqliteConnection,
  ) {}

  static async open(path: string): Promise<SqliteEngine> {
    mkdirSync(dirname(path), { recursive: true });
    createPrivateFile(path);
    const writer = new SqliteConnection(path, 0);
    await whenNotBusy(Date.now() + LOCK_TIMEOUT_MS, () =>
      writer.exec('pragma journal_mode = wal; pragma synchronous = full; pragma foreign_keys = on'),
    );
    return new SqliteEngine(writer, new SqliteConnection(path, 0));
  }

  read(statement: Statement): Promise<Rows> {
    return whenNotBusy(Date.now() + LOCK_TIMEOUT_MS, () => this.reader.query(statement));
  }

  async write(statement: Statement): Promise<Rows> {
    const session = await this.begin();
    const rows = await session.query(statement).catch(async (error: unknown) => {
      await session.rollback();
      throw error;
    });
    await session.commit();
    return rows;
  }

  async begin(): Promise<Session> {
    const deadline = Date.now() + LOCK_TIMEOUT_MS;
    await this.queue.acquire(LOCK_TIMEOUT_MS);
    try {
      await whenNotBusy(deadline, () => this.writer.exec('begin immediate'));
    } catch (error) {
      this.queue.release();
      throw error;
    }
    return {
      query: (statement) => promised(() => this.writer.query(statement)),
      commit: () => promised(() => this.writer.exec('commit')).finally(() => this.vacate()),
      rollback: () => promised(() => this.vacate()),
    };
  }

  /** Any statement will do: the transaction that it begins already excludes all other writers. */
  lockStatement(): Statement {
    return plain('select 1');
  }

  close(): Promise<void> {
    return promised(() => {
      this.reader.close();
      // Leaves everything in the main file, so that a copy of it alone is whole.
      if (!this.writer.inTransaction) this.writer.exec('pragma wal_checkpoint(truncate)');
      this.writer.close();
    });
  }

  private vacate(): void {
    try {
      if (this.writer.inTransaction) this.writer.exec('rollback');
    } finally {
      this.queue.release();
    }
  }
}

/** The file holds password hashes and signing secrets. */
function createPrivateFile(path: string): void {
  if (!existsSync(path)) appendFileSync(path, '', { mode: 0o600 });
}

/** Waits for another process's lock without blocking the event loop, as `busy_timeout` would. */
async function whenNotBusy<T>(deadline: number, attempt: () => T): Promise<T> {
  for (;;) {
    try {
      return attempt();
    } catch (error) {
      if (!isDatabaseFault(error, 'lock_timeout') || Date.now() >= deadline) throw error;
      await sleep(1 + Math.random() * 4);
    }
  }
}

function promised<T>(work: () => T): Promise<T> {
  return new Promise((resolve) => resolve(work()));
}
