import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE_MS = 10;

/** Long jobs resume one to a turn of the event loop, so that many don't add up to one long turn. */
let lastInLine: Promise<void> = Promise.resolve();

/** Lets a loop whose length is the data's share the event loop. A short one never waits. */
export class Yielder {
  private endsAt = performance.now() + SLICE_MS;

  /** Await it between steps. */
  yieldIfDue(): Promise<void> | undefined {
    if (performance.now() < this.endsAt) return undefined;
    lastInLine = lastInLine.then(() => nextTurn());
    return lastInLine.then(() => {
      this.endsAt = performance.now() + SLICE_MS;
    });
  }
}
