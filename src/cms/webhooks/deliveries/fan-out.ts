import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { WebhookEvent } from '../../../shared/webhook-events.js';
import { ENTRY_CHANGES, type EntryChange } from '../../entries/entry.events.js';
import { JsonText } from '../../entries/json/json-text.js';
import { inBatches } from '../../entries/storage/batches.js';
import { newId, now } from '../../platform/database/tables.js';
import { WriteEvents, type WriteEvent } from '../../platform/events/write-events.js';
import { Yielder } from '../../platform/yielder.js';
import { SubscribedTenants } from '../subscribed-tenants.js';
import { WebhooksRepository, type Subscription } from '../webhooks.repository.js';
import { DeliveriesRepository, type NewDelivery } from './deliveries.repository.js';
import { DeliveryQueue } from './delivery-queue.js';

type Change = (typeof ENTRY_CHANGES)[number];

const EVENTS: Record<Change, WebhookEvent> = {
  'entry.create': 'after_create',
  'entry.undelete': 'after_create',
  'entry.update': 'after_update',
  'entry.unlink': 'after_update',
  'entry.delete': 'after_delete',
  'entry.publish': 'after_publish',
  'entry.unpublish': 'after_unpublish',
};

/** Queues a delivery for each changed entry and each subscriber, in the writer's transaction. */
@Injectable()
export class FanOut implements OnModuleInit {
  constructor(
    private readonly events: WriteEvents,
    private readonly tenants: SubscribedTenants,
    private readonly webhooks: WebhooksRepository,
    private readonly deliveries: DeliveriesRepository,
    private readonly queue: DeliveryQueue,
  ) {}

  onModuleInit(): void {
    this.events.on(ENTRY_CHANGES, (write) =>
      this.tenants.mayHaveWebhooks(write.type.tenantId) ? this.queueAll(write) : undefined,
    );
  }

  private async queueAll(write: WriteEvent<Change>): Promise<void> {
    const all = await this.webhooks.subscriptions(write.type.tenantId);
    const subscribers = all.filter((each) => hears(each, EVENTS[write.action], write.type.name));
    if (subscribers.length === 0) return;

    const yielder = new Yielder();
    for await (const changes of write.contents()) {
      const deliveries = deliveriesOf(write, changes, subscribers);
      for (const batch of inBatches(deliveries, ({ body }) => body.length)) {
        for (const delivery of batch) await this.queue.add(delivery, delivery.entry_id);
        // Many would pile up in memory if they all waited for the commit.
        if (write.ids.length === 1) this.deliveries.defer(batch);
        else await this.deliveries.insert(batch);
        await yielder.yieldIfDue();
      }
    }
  }
}

function hears({ events, schemas }: Subscription, event: WebhookEvent, type: string): boolean {
  if (!(JSON.parse(events) as string[]).includes(event)) return false;
  const types = JSON.parse(schemas.toLowerCase()) as string[];
  return types.length === 0 || types.includes(type.toLowerCase());
}

function* deliveriesOf(
  { action, type }: WriteEvent<Change>,
  changes: readonly EntryChange[],
  subscribers: readonly Subscription[],
): Generator<NewDelivery> {
  const event = EVENTS[action];
  const timestamp = now();
  for (const { id: entry_id, data, oldData: old_data } of changes) {
    for (const { id: webhook_id } of subscribers) {
      const id = newId();
      const body = { id, event, schema: type.name, entry_id, data, old_data, timestamp };
      yield {
        id,
        tenant_id: type.tenantId,
        webhook_id,
        event,
        schema_name: type.name,
        entry_id,
        state: 'pending',
        next_attempt_at: timestamp,
        created_at: timestamp,
        body: JsonText.of(body).toString(),
      };
    }
  }
}
