import { Logger } from '@nestjs/common';
import { Observable, Subject } from 'rxjs';
import type * as OpenTelemetry from '@opentelemetry/api';
import type { IdempotencyEvent, Reporter } from '../core/events.js';
import type { Result } from '../core/result.js';

/**
 * What the module does, as it happens: inject it and subscribe, for metrics and logs.
 *
 * @example
 * events.pipe(filter((event) => event.type === 'replayed')).subscribe(() => replays.inc());
 */
export abstract class IdempotencyEvents extends Observable<IdempotencyEvent> {
  /** How many keyed requests this instance is running, those whose client has gone included. */
  abstract readonly keysInFlight: number;
}

/** @internal Its declaration would make an optional peer necessary. */
type Tracing = typeof OpenTelemetry | undefined;

/**
 * @internal Gives nothing where OpenTelemetry's API is not installed. The API must not be a provider:
 * an imported module has no `constructor`, and `@nestjs/graphql` reads that of every provider.
 */
export function loadTracing(): Promise<Tracing> {
  return import('@opentelemetry/api').catch(() => undefined);
}

/** @internal Emits {@link IdempotencyEvents}, writes the module's log, and sets its attributes on spans. */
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
