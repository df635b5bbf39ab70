import { RedisServer } from '../../test/support/redis-server.js';
import type { Scope } from './scope.js';

export async function startRedis(scope: Scope): Promise<RedisServer> {
  return scope.own(await RedisServer.start());
}

export async function redisCpuMicros(redis: RedisServer): Promise<number> {
  const read = await info(redis, 'cpu');
  return (read('used_cpu_user') + read('used_cpu_sys')) * 1e6;
}

/** All that Redis has allocated, but for its clients' buffers. */
export async function redisBytes(redis: RedisServer): Promise<number> {
  const read = await info(redis, 'memory');
  return read('used_memory') - read('mem_clients_normal');
}

export async function redisKeys(redis: RedisServer): Promise<number> {
  return Number(await redis.command('DBSIZE'));
}

async function info(redis: RedisServer, section: string): Promise<(field: string) => number> {
  const text = String(await redis.command('INFO', section));
  return (field) => Number(new RegExp(`^${field}:(.+)$`, 'm').exec(text)?.[1]);
}
