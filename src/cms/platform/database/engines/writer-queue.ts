import { DatabaseError } from '../database.error.js';

/** Gives SQLite's one writing connection to one holder at a time, in the order of asking. */
export class WriterQueue {
  private taken = false;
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
        // Queries are synchronous: without this turn, a long queue would starve sockets and timers.
        setImmediate(resolve);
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
}
