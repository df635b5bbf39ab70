import { Injectable } from '@nestjs/common';
import { sql } from 'kysely';
import { Outbox } from '../../../idempotency/index.js';
import { hastenGroups } from '../../outbox/hasten-groups.js';
import { Database } from '../../platform/database/database.js';
import { now } from '../../platform/database/tables.js';
import { Windows } from '../sending/windows.js';
import type { WebhookKey } from '../webhooks.repository.js';
import type { DeliveryKey } from './deliveries.repository.js';

export const DELIVERY_TOPIC = 'webhook.delivery';

/** One entry's events reach one subscriber in order, and wait for no others. */
const groupOf = (webhookId: string, entryId: string): string => `webhook/${webhookId}/${entryId}`;

/** The deliveries' messages in the outbox. Each holds only a key, since the body outlives it. */
@Injectable()
export class DeliveryQueue {
  constructor(
    private readonly database: Database,
    private readonly outbox: Outbox,
    private readonly windows: Windows,
  ) {}

  async add({ tenant_id, webhook_id, id }: DeliveryKey, entryId: string): Promise<void> {
    const message: DeliveryKey = { tenant_id, webhook_id, id };
    await this.outbox.add(DELIVERY_TOPIC, message, { group: groupOf(webhook_id, entryId) });
  }

  /** Ends the waits of a webhook's pending deliveries, or of one of them. */
  async hasten({ tenant_id, id }: WebhookKey, deliveryId?: string): Promise<void> {
    const chosen = deliveryId ? sql`tenant_id = ${tenant_id} and id = ${deliveryId}` : sql`true`;
    const pending = sql`webhook_id = ${id} and state = 'pending' and ${chosen}`;
    const resting = sql`${pending} and next_attempt_at > ${now()}`;
    const groups = sql`(select ${groupOf(id, '')} || entry_id from webhook_deliveries where ${pending})`;

    this.database.afterCommit(() => this.windows.forget(id));
    await hastenGroups(this.database, groups);
    await sql`update webhook_deliveries set next_attempt_at = ${now()} where ${resting}`.execute(
      this.database.query,
    );
  }
}
