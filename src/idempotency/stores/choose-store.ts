import type { Cluster, Redis } from 'ioredis';
import type { IdempotencyStore } from '../ports/idempotency-store.js';
import { MemoryStore } from './memory/memory-store.js';
import { connect } from './redis/connect.js';
import { RedisStore } from './redis/redis-store.js';
import { parseRedisUrl } from './redis/redis-url.js';
import { addressOf, isDefaultAddress, isLocal } from './redis/target.js';

export interface StoreSettings {
  readonly redisUrl: string;
  readonly keyspace: string;
  readonly storeTimeoutMs: number;
  readonly memoryMaxBytes: number;
}

export interface StoreLogger {
  log(message: string): void;
  warn(message: string): void;
}

/** The store for the life of the process, or the one line that says why it must not start. */
export type StoreChoice =
  | { readonly kind: 'chosen'; readonly store: IdempotencyStore; readonly redis?: Redis | Cluster }
  | { readonly kind: 'failed'; readonly problem: string };

/**
 * Takes Redis if it answers. Memory stands in for a local one only: a remote Redis is there to be
 * shared, and an instance that went on alone would run the others' requests a second time.
 */
export async function chooseStore(
  { redisUrl, keyspace, storeTimeoutMs: timeoutMs, memoryMaxBytes }: StoreSettings,
  logger: StoreLogger,
): Promise<StoreChoice> {
  const url = parseRedisUrl(redisUrl);
  if (url.kind === 'invalid') {
    return { kind: 'failed', problem: `REDIS_URL is not valid: ${url.problem}` };
  }

  const { target } = url;
  const address = addressOf(target);
  const connection = await connect(target, { keyspace, timeoutMs });
  if (connection.kind === 'connected') {
    const { client, evictionPolicy } = connection;
    const reason = `Redis answered at ${address}`;
    const store = announce(new RedisStore(client, { keyspace, timeoutMs, reason }), logger);
    if (evictionPolicy) logger.warn(evictionWarning(evictionPolicy));
    return { kind: 'chosen', store, redis: client };
  }

  const { kind, cause } = connection;
  const silence = `no Redis answered at ${address}`;
  const refusal = `Redis at ${address} refused the connection: ${cause}`;
  if (!isLocal(target)) {
    const problem = kind === 'refused' ? refusal : `${silence}: ${cause}`;
    return { kind: 'failed', problem: `REDIS_URL can't be used: ${problem}` };
  }

  const degraded = kind !== 'absent' || !isDefaultAddress(target);
  const fault = kind === 'refused' ? refusal : silence;
  const reason = degraded ? fault : 'no Redis answered on the default local address';
  const store = new MemoryStore({ maxBytes: memoryMaxBytes, reason, degraded });
  return { kind: 'chosen', store: announce(store, logger) };
}

function announce(store: IdempotencyStore, logger: StoreLogger): IdempotencyStore {
  const { backend, reason, degraded } = store.info;
  if (degraded) logger.warn(`Idempotency store: ${backend}, degraded (${reason})`);
  else logger.log(`Idempotency store: ${backend} (${reason})`);
  return store;
}

function evictionWarning(policy: string): string {
  return (
    `Redis has maxmemory-policy ${policy}, so it may evict idempotency keys and let a request ` +
    'run again. Set it to noeviction.'
  );
}
