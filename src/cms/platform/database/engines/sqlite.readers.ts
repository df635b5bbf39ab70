import type { Rows, Statement, Usage } from './engine.js';
import { SCAN_WAIT_MS, slotsOf } from './slots.js';
import { SqliteConnection, whenNotBusy } from './sqlite.connection.js';
import { SqliteThread } from './sqlite.thread.js';
import { QUERIES_MS, TimeSlice } from './time-slice.js';

/** Two for a tenant that wants them all, and one for the others. */
const THREADS = 3;

/** Reads what is committed: on the main thread, which is quickest, but scans on threads of their own. */
export class SqliteReaders {
  private readonly connection: SqliteConnection;
  private readonly slice = new TimeSlice();
  private readonly threads = new Set<SqliteThread>();
  private readonly idle: SqliteThread[] = [];
  private readonly scans = slotsOf('scans at once', THREADS, SCAN_WAIT_MS);
  /** The reads that did not fit into their turn of the event loop. */
  private readonly backlog = slotsOf('reader', 1, SCAN_WAIT_MS);

  constructor(private readonly path: string) {
    this.connection = new SqliteConnection(path, 0);
  }

  read(statement: Statement, { tenant, slow }: Usage): Promise<Rows> {
    if (slow) return this.scans.run(tenant, () => this.scan(statement));
    if (!this.slice.exceeds(QUERIES_MS)) return this.readNow(statement);
    return this.backlog.run(tenant, () =>
      this.slice.run(QUERIES_MS, () => this.readNow(statement)),
    );
  }

  readNow(statement: Statement): Promise<Rows> {
    return whenNotBusy(() => this.connection.query(statement));
  }

  async close(): Promise<void> {
    this.connection.close();
    await Promise.all([...this.threads].map((thread) => thread.close()));
  }

  private async scan(statement: Statement): Promise<Rows> {
    this.connection.assertOpen();
    const thread = this.idle.pop() ?? new SqliteThread(this.path);
    this.threads.add(thread);
    try {
      return await whenNotBusy(() => thread.query(statement));
    } finally {
      if (thread.isLost) this.threads.delete(thread);
      else this.idle.push(thread);
    }
  }
}
