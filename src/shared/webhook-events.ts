/** What a webhook can subscribe to. */
export const WEBHOOK_EVENTS = [
  'after_create',
  'after_update',
  'after_delete',
  'after_publish',
  'after_unpublish',
] as const;

export type WebhookEvent = (typeof WEBHOOK_EVENTS)[number];
