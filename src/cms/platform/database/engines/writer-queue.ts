import { DatabaseError } from '../database.error.js';

/**
 * Queries are synchronous, so a long queue would starve sockets and timers: they get a turn this
 * often. A turn after every writer would send each one's Redis calls by themselves.
 */
const YIELD_EVERY_MS = 5;

/** Gives SQLite's one writing connection to one holder at a time, in the order of asking. */
export class WriterQueue {
  private taken = false;
  private yieldAt = 0;
  private readonly waiting = new Set<() => void>();

  acquire(timeoutMs: number): Promise<void> {
    if (!this.taken) {
      this.taken = true;
      return Promise.resolve();
    }
    return new Promise((resolve, reject) => {
      const admit = (): void => {
        // At once: a waiter that gave up after its turn had come would never pass the turn on.
        clearTimeout(timer);
        this.handOver(resolve);
      };
      const timer = setTimeout(() => {
        this.waiting.delete(admit);
        reject(new DatabaseError('lock_timeout', 'timed out waiting for the writer before us'));
      }, timeoutMs);
      this.waiting.add(admit);
    });
  }

  release(): void {
    const [next] = this.waiting;
    if (!next) {
      this.taken = false;
      return;
    }
    this.waiting.delete(next);
    next();
  }

  private handOver(proceed: () => void): void {
    if (performance.now() < this.yieldAt) return proceed();
    setImmediate(() => {
      this.yieldAt = performance.now() + YIELD_EVERY_MS;
      proceed();
    });
  }
}
