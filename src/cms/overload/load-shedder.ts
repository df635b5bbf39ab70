import { Injectable, Logger, Optional } from '@nestjs/common';
import type { CanActivate, ExecutionContext } from '@nestjs/common';
import type { Request, RequestHandler } from 'express';
import { IdempotencyEvents } from '../../idempotency/index.js';
import { Config } from '../platform/config/config.js';
import { contextOf } from '../platform/context/caller-context.js';
import { Overloaded, overloadedBy } from '../platform/errors/overloaded.js';
import { clientOf } from '../platform/fairness/client.js';
import { Shares } from '../platform/fairness/shares.js';
import { isProbe } from '../platform/health/probe-paths.js';
import { isRead } from '../platform/http/methods.js';
import { Listeners } from '../platform/server/listeners.js';
import { KnownCredentials } from './known-credentials.js';
import { Pacer } from './pacer.js';

const WARN_EVERY_MS = 10_000;
const UNPACED_SHARE = 1 / 16;

/**
 * Refuses at once what the process could only answer late, so that the rest is answered in time.
 * Each request holds a place of its client's, so one that floods is the one to be refused.
 */
@Injectable()
export class LoadShedder implements CanActivate {
  private readonly logger = new Logger('Overload');
  private readonly maxInFlight: number;
  private readonly maxLagMs: number;
  private readonly pacer: Pacer;
  private readonly places: Shares;
  private readonly holders = new Map<Request, string>();
  private readonly credentials = new KnownCredentials();
  private warnedAt = -Infinity;

  constructor(
    config: Config,
    listeners: Listeners,
    @Optional() private readonly idempotency?: IdempotencyEvents,
  ) {
    this.maxInFlight = config.get('MAX_REQUESTS_IN_FLIGHT');
    this.maxLagMs = config.get('MAX_EVENT_LOOP_LAG') || Infinity;
    this.pacer = new Pacer(listeners, this.maxInFlight * UNPACED_SHARE);
    this.places = new Shares(this.maxInFlight);
  }

  /** Gives a request its place as it arrives. Undefined if shedding is off. */
  middleware(): RequestHandler | undefined {
    if (this.maxInFlight === 0) return undefined;
    return (request, response, next) => {
      // An overload is when the probes and the metrics are needed most.
      if (isRead(request) && (isProbe(request.path) || request.path === '/metrics')) {
        next();
        return;
      }

      const client = this.credentials.presumedClient(request);
      const limit = this.limitPassed(client);
      if (limit) {
        this.warn(limit);
        response.status(503).setHeader('Retry-After', 1).json(overloadedBy(limit));
        return;
      }
      this.hold(request, client);
      response.once('close', () => this.release(request));
      if (this.isBystander(request, client)) {
        next();
        return;
      }
      this.pacer.admit(client, () => {
        if (!request.socket.destroyed) next();
      });
    };
  }

  /** Once the caller is known, moves the place to its real client, if that is another. */
  canActivate(host: ExecutionContext): true {
    const request = host.switchToHttp().getRequest<Request>();
    const presumed = this.holders.get(request);
    if (presumed === undefined) return true;
    const client = clientOf(request);
    if (client === presumed) return true;

    if (contextOf(request)) this.credentials.remember(request, client);
    this.release(request);
    if (!this.places.admits(client)) throw new Overloaded('MAX_REQUESTS_IN_FLIGHT');
    this.hold(request, client);
    return true;
  }

  /**
   * While a flood is being accepted, the line moves too slowly even for a quiet tenant, which would
   * then open more connections, behind the flood's. So it doesn't get in line.
   */
  private isBystander(request: Request, client: string): boolean {
    const unpaced = this.maxInFlight * UNPACED_SHARE;
    return this.places.isDwarfed(client, unpaced) && this.credentials.knows(request);
  }

  private hold(request: Request, client: string): void {
    this.holders.set(request, client);
    this.places.take(client, 1);
  }

  private release(request: Request): void {
    const client = this.holders.get(request);
    if (client === undefined) return;
    this.holders.delete(request);
    this.places.giveBack(client, 1);
  }

  private limitPassed(client: string): string | undefined {
    // A keyed request may go on working after its client has hung up.
    const keyed = this.idempotency?.keysInFlight ?? 0;
    if (!this.places.admits(client) || keyed >= this.maxInFlight) return 'MAX_REQUESTS_IN_FLIGHT';
    // A few slow requests, or a burst on a slow machine, are no overload.
    const isCrowded = this.places.taken >= this.maxInFlight / 2;
    return isCrowded && this.pacer.lagOf(client) > this.maxLagMs ? 'MAX_EVENT_LOOP_LAG' : undefined;
  }

  private warn(setting: string): void {
    if (performance.now() - this.warnedAt < WARN_EVERY_MS) return;
    this.warnedAt = performance.now();
    this.logger.warn(`Overloaded: requests over ${setting} are refused with 503`);
  }
}
