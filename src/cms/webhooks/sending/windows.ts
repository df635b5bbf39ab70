import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { Outcome } from './sender.js';

const PLACES = { least: 4, atFirst: 8, most: 64 };
/** A full window that has freed no place for this long is not just busy. */
const STALLED_AFTER_MS = 1_000;
const WAIT_MS = { busy: 100, stalled: 10_000, longest: 600_000 };

class Window {
  places = PLACES.atFirst;
  taken = 0;
  movedAt = performance.now();

  get isFull(): boolean {
    return this.taken >= this.places;
  }

  get isStalled(): boolean {
    return this.isFull && performance.now() - this.movedAt > STALLED_AFTER_MS;
  }
}

/**
 * Limits the requests that this process has open to each subscriber, so that one that hangs takes
 * few of the outbox's places. A window widens with each answer, and narrows at a time-out.
 */
@Injectable()
export class Windows {
  private readonly windows = new LRUCache<string, Window>({ max: 10_000 });

  /** Makes the attempt if there is a place for it. */
  async within<Result extends { outcome?: Outcome }>(
    webhookId: string,
    attempt: () => Promise<Result>,
  ): Promise<Result | undefined> {
    const window = this.windows.get(webhookId) ?? new Window();
    this.windows.set(webhookId, window);
    if (window.isFull) return undefined;
    if (window.taken++ === 0) window.movedAt = performance.now();
    try {
      const result = await attempt();
      const wider = Math.min(window.places + 1, PLACES.most);
      window.places = result.outcome?.timedOut ? PLACES.least : wider;
      return result;
    } finally {
      window.taken--;
      window.movedAt = performance.now();
    }
  }

  isStalled(webhookId: string): boolean {
    return this.windows.peek(webhookId)?.isStalled === true;
  }

  /** For a delivery that found no place. The wait grows with its age, so a backlog is rarely read. */
  waitMs(webhookId: string, ageMs: number): number {
    const least = this.isStalled(webhookId) ? WAIT_MS.stalled : WAIT_MS.busy;
    return Math.ceil(Math.min(Math.max(least, ageMs / 2), WAIT_MS.longest) * (1 + Math.random()));
  }
}
