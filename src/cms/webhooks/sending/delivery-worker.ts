import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import DataLoader from 'dataloader';
import { Counter, Histogram, Registry } from 'prom-client';
import { OutboxHandler, Postponed, type OutboxMessage } from '../../../idempotency/index.js';
import { FairSemaphore } from '../../platform/admission/fair-semaphore.js';
import { Database } from '../../platform/database/database.js';
import { now } from '../../platform/database/tables.js';
import { DeliveriesRepository, type ToSend } from '../deliveries/deliveries.repository.js';
import type { DeliveryKey } from '../deliveries/delivery.tables.js';
import { databaseShareOf, DELIVERY_TOPIC, Dispatcher } from '../deliveries/dispatcher.js';
import { WebhooksRepository, type Subscription } from '../webhooks.repository.js';
import { WebhooksService } from '../webhooks.service.js';
import { retryDelayMs } from './retry-schedule.js';
import { Sender, type Outcome } from './sender.js';
import { MAX_HELD, SubscriberLimiter } from './subscriber-limiter.js';

/** Enabling a webhook wakes its deliveries, so this only matters if that raced with an attempt. */
const WHILE_DISABLED_MS = 600_000;

/** Smaller bodies are bounded by their number, so they never wait behind large ones. */
const SMALL_BODY_BYTES = 16 * 1024;
const LARGE_BODIES_BYTES = 64 * 2 ** 20;
const ANY_SIZE = 2 ** 31 - 1;

/** A delivery counts its own attempts, so its message must outlast any trouble with the database. */
const HANDLING = { concurrency: MAX_HELD, attempts: 1_000_000, retryDelayMs: () => 2_000 };

/** Without `againInMs`, the delivery is finished. */
type Attempted = Outcome & { readonly againInMs?: number };

/** Takes deliveries from the outbox to their subscribers. */
@Injectable()
export class DeliveryWorker implements OnModuleDestroy {
  private readonly attempts: Counter<'outcome'>;
  private readonly duration: Histogram;
  private readonly largeBodies = new FairSemaphore({
    name: 'webhook bodies',
    capacity: LARGE_BODIES_BYTES,
    tenantShare: 1 / 2,
  });
  /** The messages that are leased together share one read of each tenant's webhooks. */
  private readonly subscriptions: DataLoader<string, Subscription[]> = new DataLoader(
    (tenantIds) => {
      this.subscriptions.clearAll();
      return Promise.all(tenantIds.map((tenantId) => this.webhooks.subscriptions(tenantId)));
    },
  );
  private isStopping = false;

  constructor(
    private readonly database: Database,
    private readonly webhooks: WebhooksRepository,
    private readonly service: WebhooksService,
    private readonly deliveries: DeliveriesRepository,
    private readonly dispatcher: Dispatcher,
    private readonly limiter: SubscriberLimiter,
    private readonly sender: Sender,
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
      buckets: [0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30],
      registers: [registry],
    });
  }

  onModuleDestroy(): void {
    this.isStopping = true;
  }

  @OutboxHandler(DELIVERY_TOPIC, HANDLING)
  async deliver({ payload: key }: OutboxMessage<DeliveryKey>): Promise<void> {
    const enabled = await this.subscriptions.load(key.tenant_id);
    const webhook = enabled.find(({ id }) => id === key.webhook_id);
    // For a webhook that is disabled or deleted, the attempt ends at its first read.
    const limited = webhook ?? { tenant_id: key.tenant_id, id: key.webhook_id, url: '' };
    const attempted = await this.limiter.run(limited, () =>
      this.database.forTenant(databaseShareOf(key.tenant_id), () =>
        this.attempt(key, SMALL_BODY_BYTES),
      ),
    );
    this.dispatcher.wake(key.tenant_id);
    if (attempted?.againInMs !== undefined) throw new Postponed(attempted.againInMs);
  }

  /** Undefined if there was nothing to send. A large body is read only once there is room for it. */
  private async attempt(key: DeliveryKey, maxBytes: number): Promise<Attempted | undefined> {
    if (this.isStopping) throw new Postponed(0);
    const delivery = await this.deliveries.findToSend(key, maxBytes);
    if (!delivery) return undefined;
    if (!delivery.enabled) throw new Postponed(WHILE_DISABLED_MS);
    if (delivery.body === null) {
      return this.largeBodies.run(key.tenant_id, () => this.attempt(key, ANY_SIZE), delivery.bytes);
    }

    const target = this.webhooks.openTarget(key.webhook_id, delivery);
    const stopTimer = this.duration.startTimer();
    const outcome = await this.sender.send(target, key.id, delivery.body);
    stopTimer();
    if (outcome.status !== 410) return this.record(key, delivery, outcome);

    await this.service.disable({ tenant_id: key.tenant_id, id: key.webhook_id }, target.url);
    const error = 'the subscriber answered 410, so the webhook was disabled';
    return this.record(key, { failing_since: null }, { status: 410, error });
  }

  private async record(
    key: DeliveryKey,
    { failing_since }: Pick<ToSend, 'failing_since'>,
    outcome: Outcome,
  ): Promise<Attempted> {
    const { status, error, retryAfter } = outcome;
    const failingSince = failing_since ?? now();
    const againInMs =
      error === null ? undefined : retryDelayMs(Date.now() - Date.parse(failingSince), retryAfter);
    const ending = error === null ? 'delivered' : 'dead';
    const state = againInMs === undefined ? ending : 'pending';
    this.attempts.inc({ outcome: state });
    await this.deliveries.record({
      ...key,
      state,
      status_code: status,
      error,
      failing_since: state === 'pending' ? failingSince : null,
      next_attempt_at:
        againInMs === undefined ? null : new Date(Date.now() + againInMs).toISOString(),
    });
    return { ...outcome, againInMs };
  }
}
