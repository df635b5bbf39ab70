import { AsyncResource } from 'node:async_hooks';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Injectable, Logger, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Outbox } from '../../../idempotency/index.js';
import { inBatches } from '../../entries/storage/batches.js';
import { Database } from '../../platform/database/database.js';
import { messageOf } from '../../platform/errors/boot.error.js';
import { WriteEvents, type WriteEvent } from '../../platform/events/write-events.js';
import { PeriodicTask } from '../../platform/periodic-task.js';
import { SubscriberLimiter } from '../sending/subscriber-limiter.js';
import { SubscribedTenants } from '../subscribed-tenants.js';
import { WebhooksRepository, type WebhookKey } from '../webhooks.repository.js';
import { DeliveriesRepository } from './deliveries.repository.js';
import type { DeliveryKey } from './delivery.tables.js';

export const DELIVERY_TOPIC = 'webhook.delivery';

const POLL_MS = 500;
/** Small enough that no request waits long for SQLite's writer. */
const ROWS_A_BATCH = 400;

/** One entry's events reach one subscriber in order, and wait for no others. */
const groupOf = (webhookId: string, entryId: string): string => `webhook/${webhookId}/${entryId}`;

/** A tenant's deliveries have a share of the connections, apart from that of its requests. */
export const databaseShareOf = (tenantId: string) => (): string => `${tenantId}/webhooks`;

/**
 * Moves deliveries from their webhook's queue to the outbox, as the subscriber has room for them.
 * The outbox is one line for all tenants, so a backlog has to wait outside it.
 */
@Injectable()
export class Dispatcher implements OnModuleInit, OnModuleDestroy {
  private readonly logger = new Logger('Webhooks');
  /** Finds what another replica queued, or what was left by a process that died. */
  private readonly poll = new PeriodicTask('Finding queued deliveries', POLL_MS, async () => {
    if (!this.tenants.anyHasWebhooks) return;
    for (const tenantId of await this.webhooks.tenantsWithQueuedDeliveries()) this.wake(tenantId);
  });
  /** A loop serves many requests, so it must not run in the context of the one that woke it. */
  private readonly startLoop = AsyncResource.bind((tenantId: string) =>
    this.database.forTenant(databaseShareOf(tenantId), () => this.loop(tenantId)),
  );
  private readonly loops = new Map<string, Promise<void>>();
  private readonly woken = new Set<string>();
  private isStopped = false;

  constructor(
    private readonly database: Database,
    private readonly outbox: Outbox,
    private readonly tenants: SubscribedTenants,
    private readonly webhooks: WebhooksRepository,
    private readonly deliveries: DeliveriesRepository,
    private readonly limiter: SubscriberLimiter,
    events: WriteEvents,
  ) {
    events.on(['message.delete'], (event) => this.onMessagesDeleted(event));
  }

  onModuleInit(): void {
    this.poll.start();
  }

  async onModuleDestroy(): Promise<void> {
    this.isStopped = true;
    await Promise.all([this.poll.stop(), ...this.loops.values()]);
  }

  /** Says that the tenant may have queued deliveries, or room for more of them. */
  wake(tenantId: string): void {
    if (this.isStopped) return;
    this.woken.add(tenantId);
    if (!this.loops.has(tenantId)) this.loops.set(tenantId, this.startLoop(tenantId));
  }

  wakeAfterCommit(tenantId: string): void {
    this.database.afterCommit(() => this.wake(tenantId));
  }

  /** Ends the waits of a webhook's deliveries that are in the outbox, or of one of them. */
  async sendNow({ tenant_id, id: webhook_id }: WebhookKey, id?: string): Promise<void> {
    const selection = { tenant_id, webhook_id, ...(id && { id }) };
    for (const entryIds of inBatches(await this.deliveries.restartRetries(selection))) {
      const groups = entryIds.map((entryId) => groupOf(webhook_id, entryId));
      await this.outbox.retryGroups(groups);
    }
  }

  /** A delivery without its message would stay pending for ever. */
  private async onMessagesDeleted({ messages }: WriteEvent<'message.delete'>): Promise<void> {
    for (const { topic, payload } of messages) {
      if (topic !== DELIVERY_TOPIC || !payload) continue;
      await this.deliveries.giveUp(payload as DeliveryKey, 'an admin deleted its dead message');
    }
  }

  private async loop(tenantId: string): Promise<void> {
    try {
      do {
        await nextTurn();
        this.woken.delete(tenantId);
      } while (!this.isStopped && ((await this.dispatch(tenantId)) || this.woken.has(tenantId)));
    } catch (error) {
      this.logger.debug(`Dispatching deliveries failed, and will be retried: ${messageOf(error)}`);
    }
    this.loops.delete(tenantId);
  }

  /** Dispatches one batch, of which each webhook gets an equal part. False if none had room. */
  private async dispatch(tenantId: string): Promise<boolean> {
    const ready = (await this.webhooks.subscriptions(tenantId))
      .filter(({ last_turn }) => last_turn !== null)
      .map((webhook) => ({ webhook, room: this.limiter.roomFor(webhook) }))
      .filter(({ room }) => room > 0);
    if (ready.length === 0) return false;
    const part = Math.ceil(ROWS_A_BATCH / ready.length);
    await this.database.transaction(async () => {
      // Without the lock, two replicas could commit an entry's deliveries in the wrong order.
      await this.webhooks.lock(tenantId);
      for (const { webhook, room } of ready) {
        const batch = await this.deliveries.dequeue(webhook, Math.min(room, part));
        for (const { entry_id, ...key } of batch) {
          const group = groupOf(webhook.id, entry_id);
          await this.outbox.add(DELIVERY_TOPIC, key satisfies DeliveryKey, { group, tenantId });
        }
        // The outbox hands over one delivery of each entry at a time.
        this.limiter.expect(webhook, new Set(batch.map(({ entry_id }) => entry_id)).size);
      }
    });
    return true;
  }
}
