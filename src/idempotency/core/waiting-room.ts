import { setTimeout as sleep } from 'node:timers/promises';

/** A client's wish to wait for the first request, rather than be told that it is running. */
export interface Patience {
  readonly waitMs: number;
  readonly isGone: () => boolean;
}

const FIRST_PAUSE_MS = 20;
const LONGEST_PAUSE_MS = 250;

/**
 * Where repeats wait for a first request, on any instance. They ask the store again at growing
 * intervals, which works with every store, sees a dead holder's claim lapse, and holds nothing else.
 */
export class WaitingRoom {
  private waiters = 0;

  constructor(private readonly capacity: number) {}

  /** Asks until the answer is no longer `stillRunning`; that at once if the room is full. */
  async wait<T>(patience: Patience, stillRunning: T, ask: () => Promise<T>): Promise<T> {
    if (this.waiters >= this.capacity) return stillRunning;
    const deadline = performance.now() + patience.waitMs;
    this.waiters++;
    try {
      for (let pauseMs = FIRST_PAUSE_MS; performance.now() < deadline; pauseMs *= 1.5) {
        await sleep(Math.min(pauseMs, LONGEST_PAUSE_MS, Math.ceil(deadline - performance.now())));
        if (patience.isGone()) break;
        const answer = await ask();
        if (answer !== stillRunning) return answer;
      }
      return stillRunning;
    } finally {
      this.waiters--;
    }
  }
}
