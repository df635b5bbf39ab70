import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { Outcome } from './sender.js';

const PLACES = { least: 4, atFirst: 8, most: 64 };
/** A full window that has had no answer for this long is not just busy. */
const STALLED_AFTER_MS = 1_000;
const WAIT_MS = { busy: 100, stalled: 10_000, longest: 600_000 };

class Window {
  private places = PLACES.atFirst;
  private taken = 0;
  /** Since when it has been owed an answer. A time-out is none. */
  private silentSince?: number;

  get isFull(): boolean {
    return this.taken >= this.places;
  }

  /** 0 unless it is stalled. */
  get stalledForMs(): number {
    const silentMs = performance.now() - (this.silentSince ?? Infinity);
    return this.isFull && silentMs > STALLED_AFTER_MS ? silentMs : 0;
  }

  take(): void {
    this.taken++;
    this.silentSince ??= performance.now();
  }

  giveBack(timedOut: boolean): void {
    this.taken--;
    this.places = timedOut ? PLACES.least : Math.min(this.places + 1, PLACES.most);
    if (!timedOut) this.silentSince = this.taken > 0 ? performance.now() : undefined;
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
    window.take();
    let result: Result | undefined;
    try {
      return (result = await attempt());
    } finally {
      window.giveBack(result?.outcome?.timedOut === true);
    }
  }

  isStalled(webhookId: string): boolean {
    return this.stalledForMs(webhookId) > 0;
  }

  /**
   * For a delivery that finds no place. The wait grows with its age and with the subscriber's
   * silence, so a backlog is rarely read.
   */
  waitMs(webhookId: string, ageMs: number): number {
    const stalledForMs = this.stalledForMs(webhookId);
    const least = stalledForMs > 0 ? WAIT_MS.stalled + stalledForMs : WAIT_MS.busy;
    return Math.ceil(Math.min(Math.max(least, ageMs / 2), WAIT_MS.longest) * (1 + Math.random()));
  }

  private stalledForMs(webhookId: string): number {
    return this.windows.peek(webhookId)?.stalledForMs ?? 0;
  }
}
