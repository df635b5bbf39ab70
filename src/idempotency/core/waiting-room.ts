import { sleep } from './timeout.js';

/** A wish to wait for the first attempt, rather than be told that it is running. */
export interface Wait {
  readonly ms: number;
  /** Whether nobody is left to wait for. */
  readonly isGone?: () => boolean;
  /** For work that has nobody to refuse: it also waits out an outage, and is never turned away. */
  readonly persistent?: boolean;
}

const FIRST_PAUSE_MS = 20;
const LONGEST_PAUSE_MS = 250;
/** Any number of these may wait, and for long. */
const LONGEST_PERSISTENT_PAUSE_MS = 1000;

/**
 * Where repeats wait for a first attempt, on any instance. They ask the store again at growing
 * intervals, which works with every store, sees a dead holder's claim lapse, and holds nothing else.
 */
export class WaitingRoom {
  private readonly waitersByTenant = new Map<string, number>();
  private waiters = 0;
  private closed = false;

  /** A tenant may take half of the places that the others leave, so none can take them all. */
  constructor(private readonly capacity: number) {}

  /** Calls `isOver` until it says yes or the time is up; never, if there is no place to wait in. */
  async wait(tenantId: string, wait: Wait, isOver: () => Promise<boolean>): Promise<void> {
    const places = wait.persistent ? 0 : 1;
    if (places > 0 && this.waitersOf(tenantId) >= this.capacity - this.waiters) return;
    const longestMs = wait.persistent ? LONGEST_PERSISTENT_PAUSE_MS : LONGEST_PAUSE_MS;
    const deadline = performance.now() + wait.ms;
    this.count(tenantId, places);
    try {
      for (let pauseMs = FIRST_PAUSE_MS; performance.now() < deadline; pauseMs *= 1.5) {
        await sleep(Math.min(pauseMs, longestMs, Math.ceil(deadline - performance.now())));
        if (this.closed || wait.isGone?.() || (await isOver())) return;
      }
    } finally {
      this.count(tenantId, -places);
    }
  }

  /** Ends every wait, so that no work starts while the store is being closed. */
  close(): void {
    this.closed = true;
  }

  private waitersOf(tenantId: string): number {
    return this.waitersByTenant.get(tenantId) ?? 0;
  }

  private count(tenantId: string, change: number): void {
    const waiters = this.waitersOf(tenantId) + change;
    this.waiters += change;
    if (waiters > 0) this.waitersByTenant.set(tenantId, waiters);
    else this.waitersByTenant.delete(tenantId);
  }
}
