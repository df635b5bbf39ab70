import assert from 'node:assert/strict';
import type { Options } from '../../options.js';
import { number, print, printTable, progress } from '../../report/output.js';
import { judge, type Target } from '../../report/targets.js';
import { FORM_LABELS, startOrdersApp } from '../../rig/orders-app.js';
import { OrdersLoad } from '../../rig/orders-load.js';
import { redisBytes, redisKeys } from '../../rig/redis.js';
import type { Scope } from '../../rig/scope.js';
import type { Form } from '../../server/protocol.js';

export async function redisMemory(scope: Scope, { quick }: Options): Promise<Target[]> {
  const keys = quick ? 1000 : 25_000;
  progress(`stores: making ${number(keys)} keys in each Redis`);
  const ours = await bytesPerKey(scope, 'redis', keys);
  const peer = await bytesPerKey(scope, 'peer', keys);
  print(
    `Growth of Redis's \`used_memory\` over ${number(keys)} first uses, each with a UUID for its ` +
      'key and a 1 KiB answer, by one user with a UUID in the tenant `default`:',
  );
  printTable(
    ['Form', 'Bytes a key'],
    [
      [`${FORM_LABELS.redis}, with its indexes`, number(ours)],
      [`${FORM_LABELS.peer}, which has no index`, number(peer)],
    ],
  );
  return [judge('Redis memory a key', ours, { is: '≤', limit: 1700, unit: ' B', digits: 0 })];
}

async function bytesPerKey(scope: Scope, form: Form, keys: number): Promise<number> {
  const app = await startOrdersApp(scope, form);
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
  assert((await redisKeys(redis)) >= keys, `${form} did not keep all of its keys`);
  return (after - before) / keys;
}
