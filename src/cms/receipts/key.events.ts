export interface ForgottenKey {
  /** Whose key it was, if the admin named one user. */
  ownerId: string | undefined;
}

declare module '../platform/events/write-events.js' {
  interface Writes {
    'idempotency.delete': ForgottenKey;
  }
}
