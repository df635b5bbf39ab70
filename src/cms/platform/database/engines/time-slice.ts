import { setImmediate as nextTurn } from 'node:timers/promises';

/** How long queries may follow each other. */
export const QUERIES_MS = 25;
/** How long new writers are let in. A turn after each would send its Redis calls by themselves. */
export const WRITERS_MS = 5;

/**
 * Promises that settle at once never let the event loop turn, so a chain of synchronous queries
 * would starve sockets and timers. This tells such a chain when to pause.
 */
export class TimeSlice {
  private startedAt?: number;

  /** Whether this turn's queries began over `limitMs` ago. The first call in a turn starts the clock. */
  exceeds(limitMs: number): boolean {
    if (this.startedAt !== undefined) return performance.now() - this.startedAt > limitMs;
    this.startedAt = performance.now();
    setImmediate(() => (this.startedAt = undefined));
    return false;
  }

  /** Runs `work` in this turn if there is time left in it, or else in the next. */
  async run<T>(limitMs: number, work: () => T | Promise<T>): Promise<T> {
    if (this.exceeds(limitMs)) await nextTurn();
    return work();
  }
}
