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
import { ParkedDeliveries } from './parked-deliveries.js';

type Change = (typeof ENTRY_CHANGES)[number];

const EVENTS: Record<Change, WebhookEvent> = {
  'entry.create': 'after_create',
  'entry.undelete': 'after_create',
  'entry.update': 'after_update',
  'entry.unlink': 'after_update',
  'entry.relink': 'after_update',
  'entry.delete': 'after_delete',
  'entry.publish': 'after_publish',
  'entry.unpublish': 'after_unpublish',
};

interface Subscriber {
  readonly id: string;
  readonly events: readonly WebhookEvent[];
  readonly turn: number | null;
}

/** Queues a delivery for each changed entry and each subscriber, in the writer's transaction. */
@Injectable()
export class FanOut implements OnModuleInit {
  constructor(
    private readonly events: WriteEvents,
    private readonly tenants: SubscribedTenants,
    private readonly webhooks: WebhooksRepository,
    private readonly deliveries: DeliveriesRepository,
    private readonly queue: DeliveryQueue,
    private readonly parked: ParkedDeliveries,
  ) {}

  onModuleInit(): void {
    this.events.on(ENTRY_CHANGES, (write) =>
      this.tenants.mayHaveWebhooks(write.type.tenantId) ? this.queueAll(write) : undefined,
    );
  }

  private async queueAll(write: WriteEvent<Change>): Promise<void> {
    const subscribers = await this.subscribersTo(write);
    if (subscribers.length === 0) return;

    const yielder = new Yielder();
    for await (const changes of write.contents()) {
      const deliveries = deliveriesOf(write, changes, subscribers);
      for (const batch of inBatches(deliveries, ({ body }) => body.length)) {
        for (const delivery of batch) {
          if (delivery.turn === null) await this.queue.add(delivery, delivery.entry_id);
        }
        // Many would pile up in memory if they all waited for the commit.
        if (write.ids.length === 1) this.deliveries.defer(batch);
        else await this.deliveries.insert(batch);
        await yielder.yieldIfDue();
      }
    }
  }

  private async subscribersTo({ action, type }: WriteEvent<Change>): Promise<Subscriber[]> {
    const all = await this.webhooks.subscriptions(type.tenantId);
    return all.flatMap((each) => {
      const events = JSON.parse(each.events) as WebhookEvent[];
      const hears = events.includes(EVENTS[action]) && covers(each, type.name);
      return hears ? { id: each.id, events, turn: this.parked.nextTurn(each) } : [];
    });
  }
}

function covers({ schemas }: Subscription, type: string): boolean {
  const types = JSON.parse(schemas.toLowerCase()) as string[];
  return types.length === 0 || types.includes(type.toLowerCase());
}

function* deliveriesOf(
  { action, type }: WriteEvent<Change>,
  changes: readonly EntryChange[],
  subscribers: readonly Subscriber[],
): Generator<NewDelivery> {
  const event = EVENTS[action];
  const timestamp = now();
  for (const { id: entry_id, data, oldData: old_data, followedBy } of changes) {
    for (const { id: webhook_id, events, turn } of subscribers) {
      // One action is one event: the one that says most, of those that the subscriber hears.
      if (followedBy && events.includes(EVENTS[followedBy])) continue;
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
        turn,
        body: JsonText.of(body).toString(),
      };
    }
  }
}
