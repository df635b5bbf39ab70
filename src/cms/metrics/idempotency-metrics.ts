import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import { IdempotencyEvents, type IdempotencyEvent } from '../../idempotency/index.js';
import type { RefusalCode } from '../../idempotency/index.js';

type Outcome =
  | Exclude<IdempotencyEvent['type'], 'refused' | 'store_call' | 'workflow' | 'message'>
  | RefusalCode;

/** Each starts at zero, or an alert on its increase would miss the first time that it happens. */
const AT_START: Record<Outcome, 0> = {
  ran: 0,
  replayed: 0,
  claim_lost: 0,
  save_failed: 0,
  key_too_long: 0,
  key_invalid: 0,
  key_required: 0,
  body_too_large: 0,
  store_unavailable: 0,
  endpoint_mismatch: 0,
  parameters_mismatch: 0,
  in_progress: 0,
  answer_not_kept: 0,
};

/** What the idempotency module does. */
@Injectable()
export class IdempotencyMetrics implements OnModuleInit {
  constructor(
    private readonly registry: Registry,
    private readonly events: IdempotencyEvents,
  ) {}

  onModuleInit(): void {
    const { events } = this;
    const registers = [this.registry];

    const outcomes = new Counter({
      name: 'onceward_idempotency_outcomes_total',
      help: 'What became of requests with a key.',
      labelNames: ['outcome'],
      registers,
    });
    for (const [outcome, count] of Object.entries(AT_START)) outcomes.inc({ outcome }, count);

    const storeLatency = new Histogram({
      name: 'onceward_idempotency_store_duration_seconds',
      help: 'Time that calls to the idempotency store take.',
      labelNames: ['operation', 'result'],
      buckets: [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2],
      registers,
    });
    new Gauge({
      name: 'onceward_idempotency_keys_in_flight',
      help: 'Keyed requests that this process is running.',
      registers,
      collect(): void {
        this.set(events.keysInFlight);
      },
    });

    events.subscribe((event) => {
      if (event.type === 'store_call') {
        const result = event.failed ? 'failed' : 'ok';
        storeLatency.observe({ operation: event.operation, result }, event.durationMs / 1000);
      } else if (event.type !== 'workflow' && event.type !== 'message') {
        outcomes.inc({ outcome: event.type === 'refused' ? event.code : event.type });
      }
    });
  }
}
