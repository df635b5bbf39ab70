import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Database } from '../../platform/database/database.js';
import { PeriodicTask } from '../../platform/periodic-task.js';
import { Windows } from '../sending/windows.js';
import { SubscribedTenants } from '../subscribed-tenants.js';
import { lockWebhooks } from '../webhooks-lock.js';
import { WebhooksRepository, type Subscription, type WebhookKey } from '../webhooks.repository.js';
import { DeliveriesRepository } from './deliveries.repository.js';
import { DeliveryQueue } from './delivery-queue.js';

const RELEASE_EVERY_MS = 500;
/** Small enough that no request waits long for SQLite's writer. */
const ROWS_A_RELEASE = 200;

/**
 * The deliveries of a subscriber that is silent are parked: they have a `turn`, and no message in
 * the outbox, which the relay would only lease and put back. They get one when it can take them.
 */
@Injectable()
export class ParkedDeliveries implements OnModuleInit, OnModuleDestroy {
  private readonly task = new PeriodicTask('Releasing deliveries', RELEASE_EVERY_MS, () =>
    this.releaseAll(),
  );
  private isStopped = false;

  constructor(
    private readonly database: Database,
    private readonly tenants: SubscribedTenants,
    private readonly webhooks: WebhooksRepository,
    private readonly deliveries: DeliveriesRepository,
    private readonly queue: DeliveryQueue,
    private readonly windows: Windows,
  ) {}

  onModuleInit(): void {
    this.task.start();
  }

  onModuleDestroy(): Promise<void> {
    this.isStopped = true;
    return this.task.stop();
  }

  /**
   * Null if a new delivery goes straight to the outbox. None does while another is parked, by
   * whichever replica. A writer holds its entry, so it sees the entry's earlier deliveries and
   * takes a later turn.
   */
  nextTurn({ id, last_turn }: Subscription): number | null {
    if (last_turn !== null) return last_turn + 1;
    return this.windows.isStalled(id) ? 1 : null;
  }

  /** A batch of each webhook in turn, so that a long backlog holds up no other. */
  private async releaseAll(): Promise<void> {
    if (!this.tenants.anyHasWebhooks) return;
    const webhooks = await this.webhooks.withParkedDeliveries();
    const line = webhooks.map((webhook) => ({ webhook, left: this.windows.intake(webhook.id) }));
    for (let next = line.shift(); next && !this.isStopped; next = line.shift()) {
      const { webhook, left } = next;
      if (left === 0 || this.windows.isStalled(webhook.id)) continue;
      const released = await this.release(webhook, Math.min(left, ROWS_A_RELEASE));
      if (released === ROWS_A_RELEASE) line.push({ webhook, left: left - released });
    }
  }

  private release(webhook: WebhookKey, most: number): Promise<number> {
    return this.database.transaction(async () => {
      // Two replicas could else commit an entry's deliveries in the wrong order.
      await lockWebhooks(this.database, webhook.tenant_id);
      const released = await this.deliveries.unpark(webhook, most);
      for (const delivery of released) await this.queue.add(delivery, delivery.entry_id);
      return released.length;
    });
  }
}
