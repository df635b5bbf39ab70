import type { WebhookEvent } from '../../../shared/webhook-events.js';

export const REFRESH_MS = 3000;

export interface Webhook {
  readonly id: string;
  readonly name: string;
  readonly url: string;
  readonly events: readonly WebhookEvent[];
  readonly schemas: readonly string[];
  readonly unknown_schemas: readonly string[];
  readonly enabled: boolean;
  readonly health: {
    readonly status: 'idle' | 'healthy' | 'failing';
    readonly pending: number;
    readonly dead: number;
    readonly error: string | null;
  };
}

export interface Delivery {
  readonly id: string;
  readonly event: WebhookEvent;
  readonly schema: string;
  readonly entry_id: string;
  readonly state: 'pending' | 'delivered' | 'dead';
  readonly attempts: number;
  readonly status_code: number | null;
  readonly error: string | null;
  readonly next_attempt_at: string | null;
  readonly created_at: string;
}
