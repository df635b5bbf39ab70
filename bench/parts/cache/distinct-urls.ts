import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { ok } from '../../../test/support/api-client.js';
import { expectAnswer } from '../../load/http.js';
import { pipelined } from '../../load/pipelined.js';
import type { Options } from '../../options.js';
import { number, printTable, progress } from '../../report/output.js';
import { judge, type Target } from '../../report/targets.js';
import { POSTS } from '../../rig/posts.js';
import { redisKeys, startRedis } from '../../rig/redis.js';
import type { Scope } from '../../rig/scope.js';
import { anonymousRead, startSite } from './site.js';

export async function distinctUrls(scope: Scope, options: Options): Promise<Target[]> {
  const [few, many] = options.quick ? [11_000, 22_000] : [100_000, 1_000_000];
  const redis = await startRedis(scope);
  const env = { CACHE_TTL: '1h', LOG_LEVEL: 'warn' };
  const { admin, cms, probe } = await startSite(scope, 'sqlite', 1, { redis, env });
  const [{ id }] = (await ok(admin.get(POSTS))) as [{ id: string }];

  let sent = 0;
  const rows: string[][] = [];
  const memoryAfter = async (total: number): Promise<Record<'rss' | 'heapAndBuffers', number>> => {
    progress(`cache, distinct URLs: up to ${number(total)}`);
    const count = total - sent;
    const { cpuMicros } = await probe.ask('usage');
    await pipelined(
      { url: cms.apiUrl, connections: 6, depth: 8, count },
      () => anonymousRead(`${POSTS}/${id}?_=${randomUUID()}`),
      (answer) => expectAnswer(answer, 200, answer.head.includes('\r\nX-Cache: MISS')),
    );
    sent = total;
    const cpuAMiss = ((await probe.ask('usage')).cpuMicros - cpuMicros) / count;
    const memory = await probe.ask('memory');
    const { entries } = (await ok(admin.get('/api/admin/cache/stats'))) as { entries: number };
    assert.equal(entries, 10_000, 'The cache is not full');
    const megabytes = [memory.rss, memory.heapAndBuffers].map((bytes) => number(bytes / 1e6, 1));
    rows.push([number(total), ...megabytes, number(await redisKeys(redis)), number(cpuAMiss)]);
    return memory;
  };
  const before = await memoryAfter(few);
  const after = await memoryAfter(many);

  printTable(
    ['Distinct URLs', 'Resident, MB', 'Heap and buffers, MB', 'Keys in Redis', 'CPU a miss, µs'],
    rows,
  );
  const span = `after ${number(many)} distinct URLs ÷ after ${number(few)}`;
  const goal = { is: '≤', limit: 1.1 } as const;
  return [
    judge(`Resident memory ${span}`, after.rss / before.rss, goal),
    judge(`Heap and buffers ${span}`, after.heapAndBuffers / before.heapAndBuffers, goal),
  ];
}
