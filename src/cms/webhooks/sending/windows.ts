import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { Outcome } from './sender.js';

const PLACES = { least: 4, atFirst: 8, most: 64 };
/** A full window that has had no answer for this long is not just busy. */
const STALLED_AFTER_MS = 1_000;
const WAIT_MS = { busy: 20, stalled: 10_000, longest: 300_000 };

class Window {
  /** Where its requests go, once one has been made. */
  url?: string;
  private places = PLACES.atFirst;
  private taken = 0;
  /** Of the places taken, those that wait for the subscriber, and not for the database. */
  private asking = 0;
  /** Since when it has been owed an answer. A time-out is none. */
  private silentSince?: number;
  /** Whether the last attempt to end was no time-out. */
  private answers = false;
  /** A moving average of how long an answer takes. */
  private answerMs = WAIT_MS.busy;
  /** The latest turn that a waiting delivery was given. */
  private bookedUntil = 0;

  get isFull(): boolean {
    return this.taken >= this.places;
  }

  /** 0 unless it is stalled. */
  get stalledForMs(): number {
    const silentMs = performance.now() - (this.silentSince ?? Infinity);
    return this.isFull && silentMs > STALLED_AFTER_MS ? silentMs : 0;
  }

  /** What it takes in a second. One that has yet to answer gets enough to find out if it does. */
  get intake(): number {
    if (this.stalledForMs > 0) return 0;
    const perSecond = this.answers ? Math.ceil((1000 * this.places) / this.answerMs) : 0;
    return Math.max(perSecond, this.places - this.taken);
  }

  take(): void {
    this.taken++;
  }

  ask(): void {
    this.asking++;
    this.silentSince ??= performance.now();
  }

  hear(timedOut: boolean): void {
    this.asking--;
    if (!timedOut) this.silentSince = this.asking > 0 ? performance.now() : undefined;
  }

  giveBack(tookMs: number, timedOut: boolean): void {
    this.taken--;
    this.places = timedOut ? PLACES.least : Math.min(this.places + 1, PLACES.most);
    this.answers = !timedOut;
    if (!timedOut) this.answerMs += (tookMs - this.answerMs) / 8;
  }

  /** A backlog comes back at the rate that the subscriber takes, and rarely while that is silent. */
  waitMs(): number {
    const { stalledForMs } = this;
    if (stalledForMs > 0) {
      return Math.min(WAIT_MS.stalled + stalledForMs, WAIT_MS.longest) * (1 + Math.random());
    }
    const now = performance.now();
    this.bookedUntil = Math.max(this.bookedUntil, now + WAIT_MS.busy) + this.answerMs / this.places;
    return this.bookedUntil - now;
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
    const window = this.of(webhookId);
    if (window.isFull) return undefined;
    window.take();
    const startedAt = performance.now();
    let result: Result | undefined;
    try {
      return (result = await attempt());
    } finally {
      window.giveBack(performance.now() - startedAt, result?.outcome?.timedOut === true);
    }
  }

  /** Makes an attempt's request. Only this time can count as the subscriber's silence. */
  async ask(webhookId: string, send: () => Promise<Outcome>): Promise<Outcome> {
    const window = this.of(webhookId);
    window.ask();
    let outcome: Outcome | undefined;
    try {
      return (outcome = await send());
    } finally {
      window.hear(outcome?.timedOut === true);
    }
  }

  isStalled(webhookId: string): boolean {
    return this.of(webhookId).stalledForMs > 0;
  }

  /** How many parked deliveries are worth releasing now. */
  intake(webhookId: string): number {
    return this.of(webhookId).intake;
  }

  /** For a delivery that finds no place. */
  waitMs(webhookId: string): number {
    return Math.ceil(this.of(webhookId).waitMs());
  }

  /** What it knows of one URL says nothing of the next, which any replica may have set. */
  follow(webhookId: string, url: string): void {
    if ((this.of(webhookId).url ?? url) !== url) this.forget(webhookId);
    this.of(webhookId).url = url;
  }

  /** For when what it knows of the subscriber no longer holds. */
  forget(webhookId: string): void {
    this.windows.delete(webhookId);
  }

  private of(webhookId: string): Window {
    const known = this.windows.get(webhookId);
    if (known) return known;
    const window = new Window();
    this.windows.set(webhookId, window);
    return window;
  }
}
