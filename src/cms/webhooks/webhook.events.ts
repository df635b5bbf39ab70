import type { Action } from '../platform/events/write-events.js';

export type WebhookAction = Extract<Action, `webhook.${string}`>;

declare module '../platform/events/write-events.js' {
  interface Writes {
    'webhook.create': object;
    'webhook.update': object;
    'webhook.delete': object;
    'webhook.rotate_secret': object;
    'webhook.retry': object;
    'webhook.retry_dead': object;
    'webhook.discard_dead': object;
  }
}
