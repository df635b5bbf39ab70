import pg from 'pg';

/** A pool that can be closed without waiting for a client that somebody keeps, and reopened. */
export class ClosablePool extends pg.Pool {
  private readonly maxUses = this.options.maxUses;

  constructor(config: pg.PoolConfig) {
    super(config);
    // An idle connection has died, and the pool has dropped it. Unheard, that ends the process.
    this.on('error', () => undefined);
  }

  /** Closes the idle connections now, and each of the others when it is released. */
  async close(): Promise<void> {
    this.options.maxUses = 1;
    while (this.idleCount > this.waitingCount && !this.ending) {
      const client = await this.connect();
      const closed = (client as unknown as pg.Client).end();
      client.release();
      await closed;
    }
  }

  reopen(): void {
    this.options.maxUses = this.maxUses;
  }
}
