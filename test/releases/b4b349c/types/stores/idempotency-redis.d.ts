import type { Cluster, Redis } from 'ioredis';
/** Inject it to share the module's Redis connection, for a rate limiter say. Don't close it. */
export declare class IdempotencyRedis {
  /**
   * Undefined unless the store is Redis. Its commands fail at once while Redis is away, unless it is
   * the host's own client, from `redisStore`.
   */
  readonly client: Redis | Cluster | undefined;
}
