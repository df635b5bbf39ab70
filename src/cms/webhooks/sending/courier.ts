import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Counter, Histogram, Registry } from 'prom-client';
import { OutboxHandler, type OutboxMessage } from '../../../idempotency/index.js';
import { Postponed } from '../../../idempotency/internal.js';
import { DeliveriesRepository, type DeliveryKey } from '../deliveries/deliveries.repository.js';
import { DELIVERY_TOPIC } from '../deliveries/delivery-queue.js';
import { WebhooksRepository } from '../webhooks.repository.js';
import { AttemptLog } from './attempt-log.js';
import { retryDelayMs } from './retry-schedule.js';
import { Sender, type Outcome } from './sender.js';
import { Windows } from './windows.js';

/** Enabling a webhook wakes its deliveries, so this only matters if that raced with an attempt. */
const WHILE_DISABLED_MS = 600_000;

/** A wait for a place that is this short is not worth a trip through the outbox. */
const WAIT_HERE_MS = 200;

/** A delivery counts its own attempts, so its message must outlast any trouble with the database. */
const HANDLING = { concurrency: 1000, attempts: 1_000_000, retryDelayMs: () => 2_000 };

type Verdict = { outcome?: Outcome; againInMs?: number };

/** Takes deliveries from the outbox to their subscribers. */
@Injectable()
export class Courier {
  private readonly attempts: Counter<'outcome'>;
  private readonly duration: Histogram;

  constructor(
    private readonly webhooks: WebhooksRepository,
    private readonly deliveries: DeliveriesRepository,
    private readonly windows: Windows,
    private readonly sender: Sender,
    private readonly log: AttemptLog,
    registry: Registry,
  ) {
    this.attempts = new Counter({
      name: 'onceward_webhook_attempts_total',
      help: 'Requests to subscribers, by what became of the delivery: delivered, pending or dead.',
      labelNames: ['outcome'],
      registers: [registry],
    });
    for (const outcome of ['delivered', 'pending', 'dead']) this.attempts.inc({ outcome }, 0);
    this.duration = new Histogram({
      name: 'onceward_webhook_attempt_duration_seconds',
      help: 'Time from the start of a request to a subscriber to its outcome.',
      buckets: [0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10],
      registers: [registry],
    });
  }

  @OutboxHandler(DELIVERY_TOPIC, HANDLING)
  async deliver({ payload: key }: OutboxMessage<DeliveryKey>): Promise<void> {
    const tryToSend = (): Promise<Verdict | undefined> =>
      this.windows.within(key.webhook_id, () => this.attempt(key));
    let verdict: Verdict | undefined;
    while (!(verdict = await tryToSend())) {
      if (this.windows.isStalled(key.webhook_id)) await this.checkUrl(key);
      const waitMs = this.windows.waitMs(key.webhook_id);
      if (waitMs > WAIT_HERE_MS) throw new Postponed(waitMs);
      await sleep(waitMs);
    }
    if (verdict.againInMs !== undefined) throw new Postponed(verdict.againInMs);
  }

  /** A silent subscriber's deliveries wait for long, and another replica may have given it a new URL. */
  private async checkUrl({ tenant_id, webhook_id: id }: DeliveryKey): Promise<void> {
    const webhook = await this.webhooks.find({ tenant_id, id });
    if (webhook) this.windows.follow(id, webhook.url);
  }

  private async attempt(key: DeliveryKey): Promise<Verdict> {
    const delivery = await this.deliveries.findToSend(key);
    // Its webhook may have been deleted while the write that queued it was committing.
    if (!delivery) return this.deliveries.delete(key).then(() => ({}));
    if (delivery.state !== 'pending') return {};
    if (!delivery.enabled) return { againInMs: WHILE_DISABLED_MS };

    this.windows.follow(key.webhook_id, delivery.url);
    const stopTimer = this.duration.startTimer();
    const outcome = await this.windows.ask(key.webhook_id, () =>
      this.sender.send(delivery, key.id, delivery.body),
    );
    stopTimer();

    const { status: status_code, error, retryAfter } = outcome;
    const failingSince = delivery.failing_since ?? new Date().toISOString();
    const againInMs =
      error === null ? undefined : retryDelayMs(Date.now() - Date.parse(failingSince), retryAfter);
    const ending = error === null ? 'delivered' : 'dead';
    const state = againInMs === undefined ? ending : 'pending';
    this.attempts.inc({ outcome: state });
    await this.log.record({
      ...key,
      state,
      status_code,
      error,
      failing_since: state === 'pending' ? failingSince : null,
      next_attempt_at:
        againInMs === undefined ? null : new Date(Date.now() + againInMs).toISOString(),
    });
    return { outcome, againInMs };
  }
}
