/** The injection token of the options once they are checked; empty for the bare import. */
export const IDEMPOTENCY_OPTIONS = Symbol('IdempotencyOptions');
