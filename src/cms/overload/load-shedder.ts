import { Injectable, Logger, Optional } from '@nestjs/common';
import type { RequestHandler } from 'express';
import { IdempotencyEvents } from '../../idempotency/index.js';
import { Config } from '../platform/config/config.js';
import { isProbe } from '../platform/health/probe-paths.js';
import { Listeners } from '../platform/server/listeners.js';
import { Pacer } from './pacer.js';

const OVERLOADED = { error: 'the server is overloaded; try again' };
const WARN_EVERY_MS = 10_000;
const UNPACED_SHARE = 1 / 16;

/** Refuses at once what the process could only answer late, so that the rest is answered in time. */
@Injectable()
export class LoadShedder {
  private readonly logger = new Logger('Overload');
  private readonly maxInFlight: number;
  private readonly maxLagMs: number;
  private readonly pacer: Pacer;
  private warnedAt = -Infinity;

  constructor(
    config: Config,
    private readonly listeners: Listeners,
    @Optional() private readonly idempotency?: IdempotencyEvents,
  ) {
    this.maxInFlight = config.get('MAX_REQUESTS_IN_FLIGHT');
    this.maxLagMs = config.get('MAX_EVENT_LOOP_LAG') || Infinity;
    this.pacer = new Pacer(listeners, this.maxInFlight * UNPACED_SHARE);
  }

  /** Undefined if shedding is off. */
  middleware(): RequestHandler | undefined {
    if (this.maxInFlight === 0) return undefined;
    return (request, response, next) => {
      const passed = this.limitPassed();
      // An overload is when the probes and the metrics are needed most.
      if (isProbe(request.path) || request.path === '/metrics') {
        next();
      } else if (passed) {
        this.warn(passed);
        response.status(503).setHeader('Retry-After', 1).json(OVERLOADED);
      } else {
        this.pacer.admit(() => {
          if (!request.socket.destroyed) next();
        });
      }
    };
  }

  private limitPassed(): string | undefined {
    // Both count this request. A keyed one goes on working after its client has hung up.
    const keyed = (this.idempotency?.keysInFlight ?? 0) + 1;
    if (Math.max(this.listeners.requestsInFlight, keyed) > this.maxInFlight) {
      return 'MAX_REQUESTS_IN_FLIGHT';
    }
    // A few slow requests, or a burst on a slow machine, are no overload.
    const isCrowded = this.listeners.requestsInFlight > this.maxInFlight / 2;
    return isCrowded && this.pacer.lagMs > this.maxLagMs ? 'MAX_EVENT_LOOP_LAG' : undefined;
  }

  private warn(setting: string): void {
    if (performance.now() - this.warnedAt < WARN_EVERY_MS) return;
    this.warnedAt = performance.now();
    this.logger.warn(`Overloaded: requests over ${setting} are refused with 503`);
  }
}
