declare module '../platform/events/write-events.js' {
  interface Writes {
    'webhook.create': object;
    'webhook.update': object;
    'webhook.delete': object;
    'webhook.rotate_secret': object;
    'webhook.retry': { deliveryId: string };
  }
}

export {};
