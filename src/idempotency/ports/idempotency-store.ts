import type { KeySelector, RequestDigest, ScopedKey, StoredAnswer } from './model.js';

/** Which store holds the keys, and why. It never changes while the process runs. */
export interface StoreInfo {
  /** `redis`, `memory`, `database`, or the name of a host's own store. */
  readonly backend: string;
  /** Whether other instances see the same keys. */
  readonly shared: boolean;
  readonly reason: string;
  /** True when this store stands in for one that was asked for. */
  readonly degraded: boolean;
}

/** What a request brings to claim a key. */
export interface ClaimRequest {
  /** A short ASCII token that no other claim has. */
  readonly owner: string;
  readonly request: RequestDigest;
  readonly lockTtlMs: number;
}

/** What came of a claim: the key was free, is held by another request, or has its answer. */
export type Claim =
  | { readonly kind: 'won' }
  | { readonly kind: 'running'; readonly request: RequestDigest }
  | { readonly kind: 'finished'; readonly request: RequestDigest; readonly answer: StoredAnswer };

/** What turns a claim into a finished key. */
export interface Completion {
  readonly owner: string;
  /** Replaces the claim's digest, from which it differs when a receipt refills the store. */
  readonly request: RequestDigest;
  readonly answer: StoredAnswer;
  /** How long from now the answer is replayed. */
  readonly ttlMs: number;
  /** Also save if nobody has the key: set when the claim may have been lost to an outage. */
  readonly evenIfFree?: boolean;
}

/** A key as a list shows it. Times are milliseconds since the epoch. */
export interface KeySummary extends ScopedKey {
  readonly method: string;
  readonly path: string;
  /** Absent while the request runs. */
  readonly status?: number;
  readonly replayCount: number;
  readonly createdAt: number;
  readonly expiresAt: number;
}

/** A key with its answer, once it has one. */
export interface KeyRecord extends KeySummary {
  readonly answer?: StoredAnswer;
}

/** A page of a tenant's keys: every user's, or with `userId` only that user's. */
export interface ListQuery {
  readonly tenantId: string;
  readonly userId?: string;
  readonly limit: number;
  readonly offset: number;
}

/** One page of keys, newest first, and how many there are in all. */
export interface KeyPage {
  readonly keys: KeySummary[];
  readonly total: number;
}

/** How many live keys a tenant has. */
export interface KeyCounts {
  readonly completed: number;
  readonly inFlight: number;
}

/**
 * Where keys are held and answers are kept. Inject it to reach the store in use, or implement it,
 * pass it as the `store` option and check it with `describeStoreContract` from `/testing`.
 *
 * Every change to one key is atomic. An expired key is absent for every method. A method that
 * can't do its work rejects, and the request is refused with 503.
 */
export abstract class IdempotencyStore {
  abstract readonly info: StoreInfo;

  /**
   * Takes the key if it is free, or else says who has it. Finding a finished key with exactly the
   * claim's method, path and fingerprint counts one replay, so that a replay is a single call.
   */
  abstract claim(id: ScopedKey, claim: ClaimRequest): Promise<Claim>;

  /** Makes the claim last `lockTtlMs` from now. False, and no change, unless `owner` holds it. */
  abstract renew(id: ScopedKey, owner: string, lockTtlMs: number): Promise<boolean>;

  /** Stores the answer and ends the claim. False, and no change, unless the owner holds it. */
  abstract finish(id: ScopedKey, completion: Completion): Promise<boolean>;

  /** Frees the key. False, and no change, unless `owner` holds it. A finished key has no owner. */
  abstract release(id: ScopedKey, owner: string): Promise<boolean>;

  /** The request that the key is held or stored for. Changes nothing. */
  abstract peek(id: ScopedKey): Promise<RequestDigest | undefined>;

  /** Counts a replay that `claim` could not recognise by itself, if the key is finished. */
  abstract countReplay(id: ScopedKey): Promise<void>;

  /** A page of a tenant's keys, newest first. */
  abstract list(query: ListQuery): Promise<KeyPage>;

  /** Counts a tenant's keys. */
  abstract count(tenantId: string): Promise<KeyCounts>;

  /** The selected keys with their answers, newest first. */
  abstract find(selector: KeySelector): Promise<KeyRecord[]>;

  /** Removes the selected keys, running or finished. */
  abstract delete(selector: KeySelector): Promise<void>;

  /** Removes all of a tenant's keys. */
  abstract deleteTenant(tenantId: string): Promise<void>;

  /** Resolves if a new key could be claimed, which a full or read-only store can't do. */
  abstract ping(): Promise<void>;

  /** Lets go of connections and timers. Called once, when the application shuts down. */
  abstract close(): Promise<void>;
}
