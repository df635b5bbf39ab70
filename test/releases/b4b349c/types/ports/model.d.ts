/** A signed-in user, or an API key, in one tenant. Keys are private to that pair. */
export interface Caller {
  readonly tenantId: string;
  readonly userId: string;
}
/** A key together with whose it is. Two keys are the same only if all three texts are. */
export interface ScopedKey extends Caller {
  readonly key: string;
}
/** What is remembered of a request, to tell a repeat from a misuse of its key. */
export interface RequestDigest {
  readonly method: string;
  /** Without the query. */
  readonly path: string;
  /** A short, opaque ASCII digest of the query and the body. */
  readonly fingerprint: string;
}
/** An answer at rest. */
export interface StoredAnswer {
  readonly status: number;
  /** Headers and body in the module's own versioned format, perhaps sealed. Keep it byte for byte. */
  readonly payload: Buffer;
}
/** Picks one key in a tenant: every user's, or with `userId` only that user's. */
export interface KeySelector {
  readonly tenantId: string;
  readonly key: string;
  readonly userId?: string;
}
/** One text for a scoped key, which no other scoped key has. */
export declare function scopeOf({ tenantId, userId, key }: ScopedKey): string;
