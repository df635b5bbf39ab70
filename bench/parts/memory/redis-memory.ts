import assert from 'node:assert/strict';
import type { Options } from '../../options.js';
import { number, print, progress } from '../../report/output.js';
import { judge, type Target } from '../../report/targets.js';
import { startOrdersApp } from '../../rig/orders-app.js';
import { OrdersLoad } from '../../rig/orders-load.js';
import { redisBytes, redisKeys } from '../../rig/redis.js';
import { Scope } from '../../rig/scope.js';

export async function redisMemory({ quick }: Options): Promise<Target[]> {
  const keys = quick ? 1000 : 25_000;
  progress(`memory: making ${number(keys)} keys in Redis`);
  const bytes = await Scope.run((scope) => bytesPerKey(scope, keys));
  print(
    `Redis's \`used_memory\` grew by ${number(bytes)} bytes a key over ${number(keys)} first uses, each with a ` +
      'UUID for its key and a 1 KiB answer, by one user with a UUID in the tenant `default`.',
  );
  return [judge('Redis memory a key', bytes, { is: '≤', limit: 1700, unit: ' B', digits: 0 })];
}

async function bytesPerKey(scope: Scope, keys: number): Promise<number> {
  const app = await startOrdersApp(scope, 'redis');
  const { redis } = app;
  assert(redis);
  const load = new OrdersLoad(app, 'first-use');
  // Scripts, and the statistics that Redis keeps for each command, are allocated once.
  await load.run({ count: 200 });
  await redisBytes(redis);
  await redis.flushall();

  const before = await redisBytes(redis);
  await load.run({ count: keys });
  const after = await redisBytes(redis);
  assert((await redisKeys(redis)) >= keys, 'Redis did not keep all of the keys');
  return (after - before) / keys;
}
