/** What a webhook can subscribe to. */
export const WEBHOOK_EVENTS = [
  'after_create',
  'after_update',
  'after_delete',
  'after_publish',
  'after_unpublish',
  'media_create',
  'media_update',
  'media_delete',
] as const;

export type WebhookEvent = (typeof WEBHOOK_EVENTS)[number];
