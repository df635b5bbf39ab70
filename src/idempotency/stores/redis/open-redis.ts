import { once } from 'node:events';
import { causeOf } from '../../core/events.js';
import { withTimeout } from '../../core/timeout.js';
import { MemoryStore } from '../memory/memory-store.js';
import type { StoreChoice, StoreLogger, StoreSettings } from '../store-choice.js';
import { BOOT_TIMEOUT_MS, BUSY, connect, inspect } from './connect.js';
import { HostRedisStore } from './host-store.js';
import type { RedisClient } from './client.js';
import { RedisStore } from './redis-store.js';
import { addressOf, isDefaultAddress, isLocal, parseRedisUrl } from './redis-url.js';

/**
 * Takes Redis if it answers. Memory stands in for a local one only: a remote Redis is there to be
 * shared, and an instance that went on alone would run the others' requests a second time.
 */
export async function openRedisUrl(
  { store: wanted, redisUrl, keyspace, storeTimeoutMs: timeoutMs, memoryMaxBytes }: StoreSettings,
  logger: StoreLogger,
): Promise<StoreChoice> {
  const url = parseRedisUrl(redisUrl);
  if (url.kind === 'invalid') {
    return { kind: 'failed', problem: `REDIS_URL is not valid: ${url.problem}` };
  }

  const { target } = url;
  const address = addressOf(target);
  const onWait = (cause: string): void => logger.warn(`Waiting for Redis at ${address}: ${cause}`);
  const connection = await connect(target, { keyspace, timeoutMs, onWait });
  if (connection.kind === 'connected') {
    const store = new RedisStore(connection.link, keyspace, `Redis answered at ${address}`);
    return { kind: 'chosen', store, redis: store.link, warnings: connection.warnings };
  }

  const { kind, cause } = connection;
  const silence = `no Redis answered at ${address}`;
  const refusal = `Redis at ${address} refused the connection: ${cause}`;
  if (wanted === 'redis' || !isLocal(target)) {
    const problem = kind === 'refused' ? refusal : `${silence}: ${cause}`;
    return { kind: 'failed', problem: `REDIS_URL can't be used: ${problem}` };
  }

  const degraded = kind !== 'absent' || !isDefaultAddress(target);
  const fault = kind === 'refused' ? refusal : silence;
  const reason = degraded ? fault : 'no Redis answered on the default local address';
  return { kind: 'chosen', store: new MemoryStore({ maxBytes: memoryMaxBytes, reason, degraded }) };
}

/** Only a Redis that refuses the store's work stops the boot. One that is away doesn't. */
export async function openHostClient(client: RedisClient, keyspace: string): Promise<StoreChoice> {
  const store = new HostRedisStore(client, keyspace);
  const chosen = { kind: 'chosen', store, redis: store.link } as const;
  // A command would connect a lazy client, and the host's own `connect()` would then throw.
  if (client.status === 'wait') return chosen;

  const attempt = new AbortController();
  const inspectWhenReady = async (): Promise<string[]> => {
    if (client.status !== 'ready') await once(client, 'ready', { signal: attempt.signal });
    return inspect(store.link, keyspace);
  };
  try {
    return { ...chosen, warnings: await withTimeout(inspectWhenReady(), BOOT_TIMEOUT_MS) };
  } catch (error) {
    attempt.abort();
    const cause = causeOf(error);
    const isRefusal = (error as Error).name === 'ReplyError' && !BUSY.test(cause);
    return isRefusal
      ? { kind: 'failed', problem: `The client given to redisStore can't be used: ${cause}` }
      : { ...chosen, warnings: [`Keyed work is refused until Redis serves: ${cause}`] };
  }
}
