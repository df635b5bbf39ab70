import assert from 'node:assert/strict';
import { ok } from '../../../test/support/api-client.js';
import { closedLoop } from '../../load/closed-loop.js';
import { expectAnswer } from '../../load/http.js';
import type { Options } from '../../options.js';
import { number, printTable, progress } from '../../report/output.js';
import { judge, type Target } from '../../report/targets.js';
import { POSTS } from '../../rig/posts.js';
import { redisKeys, startRedis } from '../../rig/redis.js';
import type { Scope } from '../../rig/scope.js';
import { anonymousRead, startSite } from './site.js';

/** So many requests are under way that the server never waits for the client or for Redis. */
const CONNECTIONS = 48;

export async function distinctUrls(scope: Scope, options: Options): Promise<Target[]> {
  const [few, many] = options.quick ? [11_000, 22_000] : [100_000, 1_000_000];
  const redis = await startRedis(scope);
  const env = { CACHE_TTL: '1h', LOG_LEVEL: 'warn' };
  const { admin, pool, probe } = await startSite(scope, 'sqlite', 1, { redis, env });
  const [{ id }] = (await ok(admin.get(POSTS))) as [{ id: string }];

  let sent = 0;
  const rows: string[][] = [];
  const memoryAfter = async (total: number): Promise<Record<'rss' | 'heapAndBuffers', number>> => {
    progress(`cache, distinct URLs: up to ${number(total)}`);
    const limit = { connections: CONNECTIONS, count: total - sent };
    const { perSecond } = await closedLoop(pool, limit, async (connection) => {
      const answer = await connection.send(anonymousRead(`${POSTS}/${id}?v=${sent++}`));
      expectAnswer(answer, 200, answer.head.includes('\r\nX-Cache: MISS'));
    });
    const memory = await probe.ask('memory');
    const { entries } = (await ok(admin.get('/api/admin/cache/stats'))) as { entries: number };
    assert.equal(entries, 10_000, 'The cache is not full');
    const megabytes = [memory.rss, memory.heapAndBuffers].map((bytes) => number(bytes / 1e6, 1));
    rows.push([number(total), ...megabytes, number(await redisKeys(redis)), number(perSecond)]);
    return memory;
  };
  const before = await memoryAfter(few);
  const after = await memoryAfter(many);

  printTable(
    ['Distinct URLs', 'Resident, MB', 'Heap and buffers, MB', 'Keys in Redis', 'Misses a second'],
    rows,
  );
  const span = `after ${number(many)} distinct URLs ÷ after ${number(few)}`;
  const goal = { is: '≤', limit: 1.1 } as const;
  return [
    judge(`Resident memory ${span}`, after.rss / before.rss, goal),
    judge(`Heap and buffers ${span}`, after.heapAndBuffers / before.heapAndBuffers, goal),
  ];
}
