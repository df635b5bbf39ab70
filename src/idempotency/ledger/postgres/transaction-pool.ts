import type pg from 'pg';
import type { ClosablePool } from './joining-pool.js';
import type { JoiningClient } from './query-call.js';

/** A client that is out of its pool. */
export interface Checkout {
  readonly client: JoiningClient;
  release(discard: boolean): void;
}

interface Waiter {
  resolve(checkout: Checkout): void;
  reject(error: unknown): void;
  readonly timer: NodeJS.Timeout;
}

interface Source {
  readonly pool: ClosablePool;
  /** How many of its connections transactions have, or have asked for. */
  taken: number;
}

/**
 * Gives out the connections of transactions: a spare one, and all but one of those in the
 * application's pool that nobody keeps. So transactions and plain queries each have a connection
 * that the others can't take, and neither kind can deadlock by waiting for the other.
 */
export class TransactionPool {
  private readonly waiters = new Set<Waiter>();
  /** The clients that the application has out of its pool. */
  private readonly checkedOut = new Set<pg.PoolClient>();
  private readonly shared: Source;
  private readonly spare: Source;
  private unanswered = 0;

  constructor(
    shared: ClosablePool,
    spare: ClosablePool,
    private readonly timeoutMs: number,
  ) {
    this.shared = { pool: shared, taken: 0 };
    this.spare = { pool: spare, taken: 0 };
    shared.on('acquire', (client) => this.checkedOut.add(client));
    shared.on('release', (_error, client) => {
      if (!this.checkedOut.delete(client) || this.waiters.size === 0) return;
      queueMicrotask(() => this.request());
    });
  }

  acquire(): Promise<Checkout> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        this.waiters.delete(waiter);
        reject(new Error(`No connection to PostgreSQL was free in ${this.timeoutMs} ms.`));
      }, this.timeoutMs);
      const waiter = { resolve, reject, timer };
      this.waiters.add(waiter);
      this.request();
    });
  }

  private request(): void {
    // Even if the pool has been asked already: its answer may depend on the waiter itself.
    if (this.spare.taken === 0 && this.waiters.size > 0) void this.take(this.spare);
    while (this.waiters.size > this.unanswered && this.shared.taken < this.allowance()) {
      void this.take(this.shared);
    }
  }

  /** A client that is out and runs no query, such as a listener, may never come back. */
  private allowance(): number {
    const kept = [...this.checkedOut].filter((client) => (client as JoiningClient).readyForQuery);
    return this.shared.pool.options.max - kept.length - 1;
  }

  private async take(source: Source): Promise<void> {
    source.taken++;
    this.unanswered++;
    const giveBack = (): void => {
      source.taken--;
      this.request();
    };
    try {
      const client = await source.pool.checkOut().finally(() => this.unanswered--);
      this.checkedOut.delete(client);
      const release = (discard: boolean): void => {
        client.release(discard);
        giveBack();
      };
      const waiter = this.nextWaiter();
      if (waiter) waiter.resolve({ client, release });
      else release(false);
      this.request();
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
