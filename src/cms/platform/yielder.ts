import { setImmediate as nextTurn } from 'node:timers/promises';
import { Mutex } from 'async-mutex';

const SLICE_MS = 10;
const LONGEST_PAUSE_MS = 50;
/** A turn of the event loop that is over this soon had nothing to do. */
const IDLE_TURN_MS = 0.1;

/** Long jobs resume one at a time, so that many don't add up to one long turn. */
const resuming = new Mutex();

/** Lets a loop whose length is the data's share the event loop. A short one never waits. */
export class Yielder {
  private resumedAt = performance.now();

  /** Await it between steps. */
  yieldIfDue(): Promise<void> | undefined {
    const spentMs = performance.now() - this.resumedAt;
    if (spentMs < SLICE_MS) return undefined;
    return resuming.runExclusive(async () => {
      await pause(Math.min(spentMs, LONGEST_PAUSE_MS));
      this.resumedAt = performance.now();
    });
  }
}

/** Calls `step` for each item, sharing the event loop as a `Yielder` does. */
export async function forEachYielding<T>(
  items: Iterable<T>,
  step: (item: T) => void,
): Promise<void> {
  const yielder = new Yielder();
  for (const item of items) {
    step(item);
    // Even an await of nothing costs as much as a small step does.
    const paused = yielder.yieldIfDue();
    if (paused) await paused;
  }
}

/**
 * One turn is not enough: it accepts one connection, or starts one request. So others get turns
 * until they have no use for them, or have had as much time as the job.
 */
async function pause(mostMs: number): Promise<void> {
  // This one only ends the turn that the job ran in.
  await nextTurn();
  const endsAt = performance.now() + mostMs;
  let turnStartedAt: number;
  do {
    turnStartedAt = performance.now();
    await nextTurn();
  } while (performance.now() - turnStartedAt > IDLE_TURN_MS && performance.now() < endsAt);
}
