import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { WebhookEvent } from '../../../shared/webhook-events.js';
import { translationOf } from '../../content-types/locales/localized-types.js';
import { ENTRY_CHANGES } from '../../entries/entry.events.js';
import { LinkRepository } from '../../entries/storage/link.repository.js';
import { newId, now } from '../../platform/database/tables.js';
import { WriteEvents, type WriteEvent } from '../../platform/events/write-events.js';
import { SubscribedTenants } from '../subscribed-tenants.js';
import { WebhooksRepository } from '../webhooks.repository.js';
import { DeliveriesRepository } from './deliveries.repository.js';
import type { NewDelivery, Payload } from './delivery.tables.js';
import { Dispatcher } from './dispatcher.js';
import { entryNotices, type Listener, type Notice } from './notices.js';

type EntryAction = (typeof ENTRY_CHANGES)[number];
type MediaAction = keyof typeof MEDIA_EVENTS;

/** The events that can describe each action, the closest first. */
const ENTRY_EVENTS: Record<EntryAction, readonly WebhookEvent[]> = {
  'entry.create': ['after_create', 'after_publish'],
  'entry.undelete': ['after_create', 'after_publish'],
  'entry.update': ['after_update'],
  'entry.unlink': ['after_update'],
  'entry.relink': ['after_update'],
  'entry.delete': ['after_delete', 'after_unpublish'],
  'entry.publish': ['after_publish', 'after_update'],
  'entry.unpublish': ['after_unpublish', 'after_update'],
};

const MEDIA_EVENTS = {
  'media.create': 'media_create',
  'media.update': 'media_update',
  'media.delete': 'media_delete',
} as const;

/** Queues a delivery for each change and each subscriber, in the writer's transaction. */
@Injectable()
export class FanOut implements OnModuleInit {
  constructor(
    private readonly events: WriteEvents,
    private readonly tenants: SubscribedTenants,
    private readonly webhooks: WebhooksRepository,
    private readonly deliveries: DeliveriesRepository,
    private readonly dispatcher: Dispatcher,
    private readonly links: LinkRepository,
  ) {}

  onModuleInit(): void {
    this.events.on(ENTRY_CHANGES, (write) =>
      this.tenants.mayHaveWebhooks(write.type.tenantId) ? this.onEntries(write) : undefined,
    );
    this.events.on(Object.keys(MEDIA_EVENTS) as MediaAction[], (write) =>
      this.tenants.mayHaveWebhooks(write.actor.tenantId) ? this.onFile(write) : undefined,
    );
  }

  private async onEntries(write: WriteEvent<EntryAction>): Promise<void> {
    const { tenantId, name } = write.type;
    const listeners = await this.listeners(tenantId, ENTRY_EVENTS[write.action], name);
    if (listeners.length === 0) return;
    for await (const notices of entryNotices(write, listeners, this.links)) {
      await this.queue(tenantId, name, notices, write.ids.length === 1, translationOf(write.type));
    }
  }

  private async onFile(write: WriteEvent<MediaAction>): Promise<void> {
    const { tenantId } = write.actor;
    const listeners = await this.listeners(tenantId, [MEDIA_EVENTS[write.action]]);
    const file = JSON.stringify(write.file);
    const before = write.action === 'media.update' ? JSON.stringify(write.before) : null;
    // A receiver that writes a file's values back must not hear of that, or it would loop.
    if (listeners.length === 0 || before === file) return;
    const [data, oldData] = write.action === 'media.delete' ? [null, file] : [file, before];
    await this.queue(tenantId, '', [{ id: write.file.id, data, oldData, listeners }], true);
  }

  /**
   * The writer holds its entries, so it sees their earlier deliveries that are still queued, and
   * takes a later turn. That keeps each entry's order whatever the replicas' clocks say.
   */
  private async listeners(
    tenantId: string,
    events: readonly WebhookEvent[],
    typeName?: string,
  ): Promise<Listener[]> {
    return (await this.webhooks.subscriptions(tenantId)).flatMap((webhook) => {
      const heard = JSON.parse(webhook.events) as WebhookEvent[];
      const types = JSON.parse(webhook.schemas.toLowerCase()) as string[];
      const event = events.find((each) => heard.includes(each));
      if (!event) return [];
      if (typeName && types.length > 0 && !types.includes(typeName.toLowerCase())) return [];
      return {
        id: webhook.id,
        event,
        isFallback: event !== events[0],
        includesPrivate: webhook.include_private === 1,
        turn: (webhook.last_turn ?? 0) + 1,
      };
    });
  }

  /** `typeName` is empty for a file. Only a single change is deferred: many would pile up in memory. */
  private async queue(
    tenant_id: string,
    typeName: string,
    notices: readonly Notice[],
    defer: boolean,
    locale?: string,
  ): Promise<void> {
    const timestamp = now();
    const payloads: Payload[] = [];
    const deliveries: NewDelivery[] = [];
    for (const { id, data, oldData, listeners } of notices) {
      const subject = typeName
        ? `"schema":"${typeName}","entry_id":"${id}"${locale ? `,"locale":"${locale}"` : ''}`
        : `"schema":null,"entry_id":null,"media_id":"${id}"`;
      const body = `{${subject},"data":${data},"old_data":${oldData},"timestamp":"${timestamp}"}`;
      const payload_id = newId();
      payloads.push({ tenant_id, id: payload_id, body });
      for (const { id: webhook_id, event, turn } of listeners) {
        deliveries.push({
          tenant_id,
          webhook_id,
          id: newId(),
          event,
          schema_name: typeName,
          entry_id: id,
          payload_id,
          state: 'pending',
          turn,
          next_attempt_at: timestamp,
          created_at: timestamp,
        });
      }
    }
    if (defer) this.deliveries.defer(payloads, deliveries);
    else await this.deliveries.insert(payloads, deliveries);
    this.dispatcher.wakeAfterCommit(tenant_id);
  }
}
