import type { Generated } from 'kysely';
import type { WebhookEvent } from '../../../shared/webhook-events.js';
import type { DeliveryState } from './delivery.dto.js';

export interface DeliveryKey {
  tenant_id: string;
  webhook_id: string;
  id: string;
}

export interface NewDelivery extends DeliveryKey {
  event: WebhookEvent;
  /** Empty for a file, whose id is then in `entry_id`. */
  schema_name: string;
  entry_id: string;
  payload_id: string;
  state: DeliveryState;
  /** Its place in the webhook's queue. Null once it has been dispatched to the outbox. */
  turn: number | null;
  next_attempt_at: string | null;
  created_at: string;
}

export interface Attempt extends DeliveryKey, Pick<NewDelivery, 'state' | 'next_attempt_at'> {
  status_code: number | null;
  /** It is stored sealed, since it may name the host or repeat the URL. */
  error: string | null;
  /** The first of the failures that it is being retried for. */
  failing_since: string | null;
}

/** What the deliveries of one change share: their body as JSON, without `id` and `event`. */
export interface Payload {
  tenant_id: string;
  id: string;
  body: string;
}

declare module '../../platform/database/tables.js' {
  interface Tables {
    webhook_deliveries: NewDelivery & Attempt & { attempts: Generated<number> };
    webhook_payloads: Payload;
  }
}
