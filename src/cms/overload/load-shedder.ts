import { setImmediate as nextTurn } from 'node:timers/promises';
import { Injectable, Logger } from '@nestjs/common';
import type { Request, RequestHandler } from 'express';
import { IdempotencyEvents } from '../../idempotency/index.js';
import { FairSemaphore, type Release } from '../platform/admission/fair-semaphore.js';
import { Config } from '../platform/config/config.js';
import { contextOf } from '../platform/context/caller-context.js';
import { Overloaded, overloadedBy } from '../platform/errors/overloaded.js';
import { isProbe } from '../platform/health/probe-paths.js';
import { clientOf } from '../platform/http/client-address.js';
import { isRead } from '../platform/http/request.js';
import { Listeners } from '../platform/server/listeners.js';
import { KnownCredentials } from './known-credentials.js';

const IN_FLIGHT = 'MAX_REQUESTS_IN_FLIGHT';
const LAG = 'MAX_EVENT_LOOP_LAG';
const WARN_EVERY_MS = 10_000;
/** A flood of connections may slow the queue down, but not stop it. */
const MOST_TURNS_WITHOUT_A_START = 10;

/**
 * Refuses at once what the process could only answer late, so that the rest is answered in time.
 * Each request holds a slot of its client's, so a client that floods is the one to be refused.
 *
 * A turn of the event loop accepts only one connection. If turns were long, the excess would queue
 * in the kernel, where it can be neither seen nor refused. So a busy process starts one request a
 * turn, after the connections, and the queue forms here.
 */
@Injectable()
export class LoadShedder {
  private readonly logger = new Logger('Overload');
  private readonly maxInFlight: number;
  private readonly maxLagMs: number;
  /** With more requests in flight than this, the process is busy. */
  private readonly busyAbove: number;
  private readonly slots: FairSemaphore;
  private readonly starts = new FairSemaphore({ name: LAG, capacity: 1 });
  private readonly holders = new Map<Request, { client: string; release: Release }>();
  private readonly credentials = new KnownCredentials();
  private connectionsSeen = 0;
  private warnedAt = -Infinity;

  constructor(
    config: Config,
    private readonly listeners: Listeners,
    private readonly idempotency: IdempotencyEvents,
  ) {
    const capacity = (this.maxInFlight = config.get(IN_FLIGHT));
    this.maxLagMs = config.get(LAG) || Infinity;
    this.busyAbove = capacity / 16;
    this.slots = new FairSemaphore({ name: IN_FLIGHT, capacity, tenantShare: 4 / 5 });
  }

  /** Gives a request its slot as it arrives. Undefined if shedding is off. */
  middleware(): RequestHandler | undefined {
    if (this.maxInFlight === 0) return undefined;
    return (request, response, next) => {
      // An overload is when the probes and the metrics are needed most.
      if (isRead(request) && (isProbe(request.path) || request.path === '/metrics')) {
        next();
        return;
      }

      const client = this.credentials.presumedClient(request);
      const limit = this.limitPassed(request, client);
      if (limit) {
        this.warn(limit);
        response.status(503).setHeader('Retry-After', 1).json(overloadedBy(limit));
        return;
      }
      this.holders.set(request, { client, release: this.slots.take(client) });
      response.once('close', () => {
        this.holders.get(request)?.release();
        this.holders.delete(request);
      });
      if (this.isCalm || this.isQuietTenant(request, client)) {
        next();
        return;
      }
      void this.starts.run(client, async () => {
        await this.acceptConnections();
        if (!request.socket.destroyed) next();
      });
    };
  }

  /** Once the caller is known, moves the slot to its real client, which may have no room. */
  confirmClient(request: Request): void {
    const presumed = this.holders.get(request);
    const client = clientOf(request);
    if (!presumed || client === presumed.client) return;

    if (contextOf(request)) this.credentials.remember(request, client);
    presumed.release();
    const release = this.slots.tryAcquire(client);
    if (!release) throw new Overloaded(IN_FLIGHT);
    this.holders.set(request, { client, release });
  }

  private get isCalm(): boolean {
    const { requestsInFlight, connectionsAccepted } = this.listeners;
    const isAccepting = connectionsAccepted !== this.connectionsSeen;
    return this.starts.inUse === 0 && requestsInFlight <= this.busyAbove && !isAccepting;
  }

  /**
   * While a flood is being accepted, the queue moves too slowly even for a quiet tenant, which would
   * then open more connections, behind the flood's. So such a tenant doesn't queue.
   */
  private isQuietTenant(request: Request, client: string): boolean {
    const flood = Math.max(this.busyAbove, 4 * this.slots.heldBy(client));
    return this.slots.largestHolding > flood && this.credentials.knows(request);
  }

  /** Waits for a turn of the event loop that accepts no connection. */
  private async acceptConnections(): Promise<void> {
    for (let turns = 0; turns < MOST_TURNS_WITHOUT_A_START; turns++) {
      await nextTurn();
      if (this.connectionsSeen === this.listeners.connectionsAccepted) return;
      this.connectionsSeen = this.listeners.connectionsAccepted;
    }
  }

  private limitPassed(request: Request, client: string): string | undefined {
    // A keyed request may go on working after its client has hung up.
    const keyed = this.idempotency.keysInFlight;
    if (!this.slots.hasRoom(client) || keyed >= this.maxInFlight) return IN_FLIGHT;
    // A few slow requests, or a burst on a slow machine, are no overload.
    const isCrowded = this.slots.inUse >= this.maxInFlight / 2;
    const isLate = isCrowded && this.starts.waitedMs(client) > this.maxLagMs;
    // A quiet tenant may have queued before the flood showed. Its later requests don't wait for those.
    return isLate && !this.isQuietTenant(request, client) ? LAG : undefined;
  }

  private warn(setting: string): void {
    if (performance.now() - this.warnedAt < WARN_EVERY_MS) return;
    this.warnedAt = performance.now();
    this.logger.warn(`Overloaded: requests over ${setting} are refused with 503`);
  }
}
