import { Logger } from '@nestjs/common';
import type { IdempotencyRedis } from '../../../idempotency/index.js';
import { openRedisUrl } from '../../../idempotency/internal.js';
import type { Config } from '../../platform/config/config.js';
import { BootError } from '../../platform/errors/boot.error.js';
import type { Generations } from './generations.js';
import { MemoryGenerations } from './memory-generations.js';
import { RedisGenerations } from './redis-generations.js';

const STORE_TIMEOUT_MS = 1_000;

/** Shares the keys' Redis connection. Only `CACHE_DRIVER=redis` without one opens its own. */
export async function openGenerations(
  config: Config,
  lent?: IdempotencyRedis,
): Promise<Generations> {
  const client = lent?.client;
  const driver = config.get('CACHE_DRIVER') ?? (client ? 'redis' : 'memory');
  if (driver === 'memory') return new MemoryGenerations();

  const keyspace = config.textInForce('IDEMPOTENCY_KEYSPACE');
  const options = { keyspace, answerTtlMs: config.get('CACHE_TTL') };
  if (client) return new RedisGenerations({ ...options, client });

  const redisUrl = config.textInForce('REDIS_URL');
  const opened = await openRedisUrl(
    { store: 'redis', redisUrl, keyspace, storeTimeoutMs: STORE_TIMEOUT_MS, memoryMaxBytes: 0 },
    new Logger('Cache'),
  );
  if (opened.kind === 'failed') {
    throw new BootError([`CACHE_DRIVER is redis, but ${opened.problem}`]);
  }
  const link = opened.redis as NonNullable<typeof opened.redis>;
  return new RedisGenerations({ ...options, client: link.client, close: () => link.close() });
}
