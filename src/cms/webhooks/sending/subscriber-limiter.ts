import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Postponed } from '../../../idempotency/index.js';
import { FairSemaphore, type Release } from '../../platform/admission/fair-semaphore.js';
import type { Subscription } from '../webhooks.repository.js';
import type { Outcome } from './sender.js';

/** How many deliveries a process holds at once, being sent or waiting to be. */
export const MAX_HELD = 2000;

const REQUESTS = { least: 4, atFirst: 8, most: 64 };
/** A dispatched delivery that hasn't come by then went to another replica, or waits for its entry. */
const EXPECTED_WITHIN_MS = 1_000;
const POSTPONE_MS = { least: 100, most: 300_000 };

type Webhook = Pick<Subscription, 'tenant_id' | 'id' | 'url'>;

/** What this process has under way to one URL. */
class Subscriber {
  /** The deliveries that have a request slot, or wait for one. */
  held = 0;
  private limit = REQUESTS.atFirst;
  private readonly slots = new FairSemaphore({
    name: 'requests to a subscriber',
    capacity: REQUESTS.most,
    tenantShare: 1,
  });
  /** The slots above the limit are taken, so that no request gets them. */
  private reopen = this.slots.take('closed', REQUESTS.most - this.limit);
  private expected = { count: 0, until: 0 };
  private postponedUntil = 0;

  /** One delivery waits behind each request, so that a slot doesn't idle while the next is fetched. */
  get room(): number {
    return 2 * this.limit - this.held - this.stillExpected;
  }

  /** Retries come from the outbox whether or not there is room. */
  get isSwamped(): boolean {
    return this.held >= 4 * this.limit;
  }

  private get stillExpected(): number {
    return performance.now() < this.expected.until ? this.expected.count : 0;
  }

  expect(count: number): void {
    const until = performance.now() + EXPECTED_WITHIN_MS;
    this.expected = { count: this.stillExpected + count, until };
  }

  acquire(): Promise<Release> {
    if (this.expected.count > 0) this.expected.count--;
    return this.slots.acquire('requests');
  }

  adapt({ error, isOverloaded }: Outcome): void {
    if (isOverloaded) this.limit = REQUESTS.least;
    else if (error === null) this.limit = Math.min(this.limit + 1, REQUESTS.most);
    const reopen = this.reopen;
    this.reopen = this.slots.take('closed', REQUESTS.most - this.limit);
    reopen();
  }

  /** Spaces the postponed deliveries, so that they come back at the pace of those that wait here. */
  postponeMs(): number {
    const now = performance.now();
    const spacingMs = this.slots.waitedMs('requests') / (4 * this.limit);
    const next = Math.max(this.postponedUntil, now + POSTPONE_MS.least) + Math.max(spacingMs, 0.5);
    this.postponedUntil = Math.min(next, now + POSTPONE_MS.most);
    return Math.ceil(this.postponedUntil - now);
  }
}

/**
 * Limits what this process has under way for each subscriber and each tenant, so that one that hangs
 * holds up no other. A subscriber's limit grows with each success, and drops when it is overloaded.
 */
@Injectable()
export class SubscriberLimiter {
  private readonly tenants = new FairSemaphore({ name: 'webhook deliveries', capacity: MAX_HELD });
  private readonly subscribers = new LRUCache<string, Subscriber>({
    max: 10_000,
    memoMethod: () => new Subscriber(),
  });

  /** How many more deliveries are worth dispatching now. */
  roomFor(webhook: Webhook): number {
    return this.tenants.hasRoom(webhook.tenant_id) ? this.of(webhook).room : 0;
  }

  /** Counts deliveries that are on their way through the outbox. */
  expect(webhook: Webhook, count: number): void {
    this.of(webhook).expect(count);
  }

  /** Makes the attempt once a slot is free. Throws `Postponed` if too many wait already. */
  async run<Result extends Outcome | undefined>(
    webhook: Webhook,
    attempt: () => Promise<Result>,
  ): Promise<Result> {
    const subscriber = this.of(webhook);
    const leave = subscriber.isSwamped ? undefined : this.tenants.tryAcquire(webhook.tenant_id);
    if (!leave) throw new Postponed(subscriber.postponeMs());
    subscriber.held++;
    const release = await subscriber.acquire();
    try {
      const outcome = await attempt();
      if (outcome) subscriber.adapt(outcome);
      return outcome;
    } finally {
      subscriber.held--;
      release();
      leave();
    }
  }

  /** A new URL starts afresh, whichever replica set it. */
  private of({ id, url }: Webhook): Subscriber {
    return this.subscribers.memo(`${id} ${url}`);
  }
}
