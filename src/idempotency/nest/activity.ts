import { Logger } from '@nestjs/common';
import { Subject } from 'rxjs';
import type { IdempotencyEvent, Reporter } from '../core/events.js';
import type { Result } from '../core/result.js';
import { IdempotencyEvents } from './idempotency.events.js';
import type { Tracing } from './tracing.js';

/** The writing side of {@link IdempotencyEvents}, the module's log, and its mark on traces. */
export class Activity extends IdempotencyEvents implements Reporter {
  keysInFlight = 0;
  private readonly events: Subject<IdempotencyEvent>;
  private readonly logger = new Logger('Idempotency');

  constructor(private readonly tracing: Tracing) {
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

  trace(result: Result): void {
    const span = this.tracing?.trace.getActiveSpan();
    span?.setAttribute('idempotency.outcome', result.kind);
    if (result.kind === 'refused') span?.setAttribute('idempotency.refusal', result.refusal.code);
  }

  log(message: string): void {
    this.logger.log(message);
  }

  warn(message: string): void {
    this.logger.warn(message);
  }

  error(message: string): void {
    this.logger.error(message);
  }

  complete(): void {
    this.events.complete();
  }
}
