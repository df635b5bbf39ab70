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
  readonly include_private: boolean;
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
  /** An entry's event has the first two, and a file's the third. */
  readonly schema: string | null;
  readonly entry_id: string | null;
  readonly media_id: string | null;
  readonly state: 'pending' | 'delivered' | 'dead';
  readonly attempts: number;
  readonly status_code: number | null;
  readonly error: string | null;
  readonly next_attempt_at: string | null;
  readonly created_at: string;
}
