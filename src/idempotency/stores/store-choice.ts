import type { Cluster, Redis } from 'ioredis';
import type { IdempotencyStore } from '../ports/idempotency-store.js';
import type { ReceiptLedger } from '../ledger/receipt-ledger.js';
import type { RedisLink } from './redis/link.js';

export const STORE_NAMES = ['auto', 'redis', 'memory', 'database'] as const;

/** `auto` takes Redis, or memory in place of a local Redis that is absent. */
export type StoreName = (typeof STORE_NAMES)[number];

export interface StoreSettings {
  readonly store: StoreName | IdempotencyStore;
  readonly ledger?: ReceiptLedger;
  readonly redisUrl: string;
  readonly keyspace: string;
  readonly storeTimeoutMs: number;
  readonly memoryMaxBytes: number;
}

export interface StoreLogger {
  log(message: string): void;
  warn(message: string): void;
}

export interface ChosenStore {
  readonly kind: 'chosen';
  readonly store: IdempotencyStore;
  /** Whether it is the host's own implementation of the port. */
  readonly isCustom?: boolean;
  readonly redis?: RedisLink;
  readonly warnings?: readonly string[];
}

/** The store for the life of the process, or the one line that says why it must not start. */
export type StoreChoice = ChosenStore | { readonly kind: 'failed'; readonly problem: string };

/** Inject it to share the module's Redis connection, for a rate limiter say. Don't close it. */
export class IdempotencyRedis {
  /**
   * Undefined unless the store is Redis. Its commands fail at once while Redis is away, unless it is
   * the host's own client, from `redisStore`.
   */
  readonly client: Redis | Cluster | undefined;

  /** @internal */
  constructor(client: Redis | Cluster | undefined) {
    this.client = client;
  }
}
