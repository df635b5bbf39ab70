import type pg from 'pg';
import { PgLedgerError } from '../errors.js';
import type { Connection } from './session.js';

interface Waiter {
  resolve(connection: Connection): void;
  reject(error: unknown): void;
  readonly timer: NodeJS.Timeout;
}

interface Source {
  readonly pool: pg.Pool;
  /** How many more connections transactions may take from it. */
  allowance: number;
}

/**
 * Gives out the connections of transactions, `max` at a time: a spare one, and all but one of the
 * application's pool. So transactions and plain queries each keep a connection that the others
 * can't take, and neither kind can deadlock by waiting for the other.
 */
export class Connections {
  private readonly waiters = new Set<Waiter>();
  private readonly shared: Source;
  private readonly spare: Source;
  private requested = 0;

  constructor(
    shared: pg.Pool,
    spare: pg.Pool,
    private readonly timeoutMs: number,
  ) {
    this.shared = { pool: shared, allowance: shared.options.max - 1 };
    this.spare = { pool: spare, allowance: 1 };
  }

  acquire(): Promise<Connection> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        this.waiters.delete(waiter);
        reject(new PgLedgerError(`No connection to PostgreSQL was free in ${this.timeoutMs} ms.`));
      }, this.timeoutMs);
      const waiter = { resolve, reject, timer };
      this.waiters.add(waiter);
      this.request();
    });
  }

  private request(): void {
    // Even if the pool has been asked already: its answer may depend on the waiter itself.
    if (this.spare.allowance > 0 && this.waiters.size > 0) void this.take(this.spare);
    while (this.shared.allowance > 0 && this.waiters.size > this.requested) {
      void this.take(this.shared);
    }
  }

  private async take(source: Source): Promise<void> {
    source.allowance--;
    this.requested++;
    const giveBack = (): void => {
      source.allowance++;
      this.request();
    };
    try {
      const client = await source.pool.connect().finally(() => this.requested--);
      const release = (discard: boolean): void => {
        client.release(discard);
        giveBack();
      };
      const waiter = this.nextWaiter();
      if (waiter) waiter.resolve({ client, release });
      else release(false);
    } catch (error) {
      this.nextWaiter()?.reject(error);
      giveBack();
    }
  }

  private nextWaiter(): Waiter | undefined {
    const [waiter] = this.waiters;
    if (!waiter) return undefined;
    this.waiters.delete(waiter);
    clearTimeout(waiter.timer);
    return waiter;
  }
}
