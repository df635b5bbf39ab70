import type { IdempotencyStore } from '../../ports/idempotency-store.js';
/** A `Redis` or a `Cluster` of ioredis 5 or 6, whose classes don't fit each other's types. */
export interface IoredisClient {
  readonly status: string;
  readonly isCluster: boolean;
}
/**
 * A store on the host's own ioredis client, for the `store` option. The module neither
 * reconfigures the client nor closes it. Names start with its `keyPrefix`, then the keyspace.
 *
 * @example
 * IdempotencyModule.forRoot({ store: redisStore(redis) });
 */
export declare function redisStore(client: IoredisClient): IdempotencyStore;
