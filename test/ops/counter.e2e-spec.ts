import { afterAll, afterEach, beforeAll, describe, expect, it } from '@jest/globals';
import { Counter, type Quota } from '../../src/cms/rate-limit/counter.js';
import { RedisBreaker } from '../../src/cms/rate-limit/redis-breaker.js';
import { ACL_RULES, choose, trust } from '../stores/support.js';
import { Certificate } from '../support/certificate.js';
import { RedisServer } from '../support/redis-server.js';
import { startCluster, startSentinelGroup } from '../support/redis-topologies.js';
import { eventually } from '../support/waiting.js';

const tls = new Certificate();
const cleanUp: (() => Promise<unknown>)[] = [];
let keys = 0;

beforeAll(() => void trust(tls));
afterAll(() => tls.remove());
afterEach(async () => {
  for (const step of cleanUp.splice(0).reverse()) await step();
});

function started<T extends { stop(): Promise<unknown> }>(servers: T) {
  cleanUp.push(() => servers.stop());
  return servers;
}

/** One process's counter, on the connection that the idempotency module would make. */
async function counterOn(url: string, quota: Quota = { limit: 3, windowSeconds: 600 }) {
  const { choice } = await choose(url, { storeTimeoutMs: 600_000 });
  if (choice.kind !== 'chosen' || !choice.redis) throw new Error(`No Redis at ${url}`);
  cleanUp.push(() => choice.store.close());
  const breaker = new RedisBreaker();
  return new Counter(quota, { client: choice.redis.client, keyPrefix: 'idem:rate:test', breaker });
}

const TOPOLOGIES: Record<string, () => Promise<string>> = {
  async 'one server, as the ACL user of the manual'() {
    const redis = started(await RedisServer.start());
    await redis.command('ACL', 'SETUSER', 'cms', 'on', '>secret', ...ACL_RULES.split(' '));
    return `redis://cms:secret@127.0.0.1:${redis.port}`;
  },
  async Sentinel() {
    const { sentinel } = started(await startSentinelGroup({ password: 'data', tls }, 'watch'));
    return `rediss+sentinel://:data@127.0.0.1:${sentinel.port}/main?sentinel_password=watch`;
  },
  async Cluster() {
    return `redis+cluster://${started(await startCluster()).hosts}`;
  },
};

describe('a counter', () => {
  it.each(Object.keys(TOPOLOGIES))(
    'shares uses and refunds through %s',
    async (topology) => {
      const url = await TOPOLOGIES[topology]!();
      const [one, other] = [await counterOn(url), await counterOn(url)];
      // Enough keys to reach every shard.
      for (let round = 0; round < 8; round++) {
        await eventually(async () => {
          const key = `key-${++keys}`;
          await one.count(key);
          (await one.count(key)).refund();
          expect(await one.count(key)).toMatchObject({ allowed: true, remaining: 1 });
          expect(await other.count(key)).toMatchObject({ allowed: true, remaining: 0 });
          expect(await other.count(key)).toMatchObject({ allowed: false, remaining: 0 });
        });
      }
    },
    150_000,
  );

  it('keeps the fraction of a window, and opens the next when it ends', async () => {
    const redis = started(await RedisServer.start());
    await eventually(async () => {
      const key = `key-${++keys}`;
      await (await counterOn(redis.url, { limit: 1, windowSeconds: 600.999 })).count(key);
      expect(await redis.command('PTTL', `idem:rate:test:${key}`)).toBeGreaterThan(600_000);
    });

    const brief = await counterOn(redis.url, { limit: 1, windowSeconds: 0.25 });
    await eventually(async () => expect((await brief.count('brief')).allowed).toBe(false));
    await eventually(async () => expect((await brief.count('brief')).allowed).toBe(true));
  });

  it('adds the failures of an outage to the shared count, and outlasts a wipe', async () => {
    const redis = started(await RedisServer.start());
    const counter = await counterOn(redis.url, { limit: 3, windowSeconds: 600, durable: true });
    redis.pause();
    try {
      for (let failures = 0; failures < 3; failures++) await counter.count('guessed');
      (await counter.count('guessed')).refund();
    } finally {
      redis.resume();
    }
    await eventually(async () =>
      expect(await redis.command('GET', 'idem:rate:test:guessed')).toBe('3'),
    );

    await redis.command('FLUSHALL');
    expect((await counter.count('guessed')).allowed).toBe(false);
  });

  it('waits for a frozen Redis once, and undoes what reaches it late', async () => {
    const redis = started(await RedisServer.start());
    const counter = await counterOn(redis.url);
    await counter.count('first');
    // After one slow reply it counts alone for a while. Only Redis knows that these keys are spent.
    await eventually(async () => {
      const key = `key-${++keys}`;
      await redis.command('SET', `idem:rate:test:${key}`, 3);
      expect((await counter.count(key)).allowed).toBe(false);
    });

    redis.pause();
    try {
      (await counter.count('late')).refund();
      const nextTurn = new Promise((resolve) => setImmediate(resolve, 'it waited'));
      expect(await Promise.race([counter.count('first'), nextTurn])).toMatchObject({
        remaining: 1,
      });
    } finally {
      redis.resume();
    }
    await eventually(async () => {
      expect(await redis.command('INFO', 'commandstats')).toContain('cmdstat_del:calls=1');
      expect(await redis.command('EXISTS', 'idem:rate:test:late')).toBe(0);
    });
  });
});
