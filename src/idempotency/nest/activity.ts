import { setTimeout as sleep } from 'node:timers/promises';
import { Logger } from '@nestjs/common';
import { Subject } from 'rxjs';
import type { IdempotencyEvent, Reporter } from '../core/events.js';
import { IdempotencyEvents } from './idempotency.events.js';

const IDLE_POLL_MS = 10;

/** The writing side of {@link IdempotencyEvents}, and the module's log. */
export class Activity extends IdempotencyEvents implements Reporter {
  keysInFlight = 0;
  private readonly events: Subject<IdempotencyEvent>;
  private readonly logger = new Logger('Idempotency');

  constructor() {
    const events = new Subject<IdempotencyEvent>();
    super((subscriber) => events.subscribe(subscriber));
    this.events = events;
  }

  get observed(): boolean {
    return this.events.observed;
  }

  emit(event: IdempotencyEvent): void {
    this.events.next(event);
  }

  log(message: string): void {
    this.logger.log(message);
  }

  warn(message: string): void {
    this.logger.warn(message);
  }

  /** Resolves when no keyed request is running, or the time is up. */
  async idle(withinMs: number): Promise<void> {
    const deadline = performance.now() + withinMs;
    while (this.keysInFlight > 0 && performance.now() < deadline) await sleep(IDLE_POLL_MS);
  }

  complete(): void {
    this.events.complete();
  }
}
