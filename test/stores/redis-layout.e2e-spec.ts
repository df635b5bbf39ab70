import { randomUUID } from 'node:crypto';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from '@jest/globals';
import { LONG_MS, OWNER, REQUEST, StoreProbe } from '../../src/idempotency/testing/store-probe.js';
import { RedisServer } from '../support/redis-server.js';
import { eventually } from '../support/waiting.js';
import { age, openRedisStore, times } from './support.js';

let server: RedisServer;
let probe: StoreProbe;

beforeAll(async () => (server = await RedisServer.start()));
afterAll(() => server.stop());
beforeEach(async () => {
  await server.flushall();
  probe = new StoreProbe(await openRedisStore(server.url, { keyspace: 'shop' }));
});
afterEach(() => probe.store.close());

const named = (suffix: string) => `shop:{${probe.tenantId}}:${suffix}`;
const names = async () => ((await server.command('KEYS', '*')) as string[]).sort();
const count = () => probe.store.count(probe.tenantId);

async function indexEntries() {
  let entries = await server.command('XLEN', named('queue'));
  for (const index of ['created', 'running', 'early', 'further']) {
    entries += await server.command('ZCARD', named(index));
  }
  return entries;
}

describe('a record', () => {
  const versionOne = Buffer.concat([
    Buffer.from('01' + '00c9' + '00000002' + '43192a0c6b9d8000' + '43192a5ce1fb0000', 'hex'),
    Buffer.from('user POST /a%0020b print\npayload'),
  ]);

  it('of version 1 is read', async () => {
    await server.command('SET', named('k:key'), versionOne);
    expect(await probe.store.find(probe.id)).toEqual([
      {
        ...probe.id,
        ...{ method: 'POST', path: '/a b', status: 201, replayCount: 2 },
        createdAt: Math.floor(versionOne.readDoubleBE(7) / 1000),
        expiresAt: Math.floor(versionOne.readDoubleBE(15) / 1000),
        answer: { status: 201, payload: Buffer.from('payload') },
      },
    ]);
  });

  it('of an unknown version fails the claim, and is left as it is', async () => {
    await server.command('SET', named('k:key'), '\x02future');
    await expect(probe.claim()).rejects.toThrow('unknown version');
    expect(await server.command('GET', named('k:key'))).toBe('\x02future');
  });

  it('is named by keyspace, tenant and key, and by its user if another had the key first', async () => {
    await probe.save(probe.key('a {key}', 'ann'));
    await probe.claim({ id: probe.key('a {key}', 'bob') });
    const record = 'k:a%0020%007bkey%007d';
    const expected = ['created', 'further', record, `${record} bob`, 'queue', 'running'];
    expect(await names()).toEqual(expected.map(named));
  });

  it('takes at most 1,700 bytes with a 1 KiB answer, indexes included', async () => {
    const used = async () => Number(/used_memory:(\d+)/.exec(await server.command('INFO'))![1]);
    const answer = { status: 201, payload: Buffer.alloc(1130) };
    const request = { method: 'POST', path: '/api/v1/content/post', fingerprint: 'f'.repeat(45) };
    const userId = randomUUID();
    const before = await used();
    await times(30_000, async () => {
      const id = probe.key(randomUUID(), userId);
      await probe.claim({ id, request });
      await probe.finish({ id, request, answer, ttlMs: 10 * LONG_MS });
    });
    await eventually(async () => expect(((await used()) - before) / 30_000).toBeLessThan(1700));
  });
});

describe('the indexes', () => {
  it('expire with the last key, even one whose lock would have lasted longer', async () => {
    await probe.claim({ id: probe.key('abandoned'), lockTtlMs: 200 });
    await probe.save(probe.id, 200);
    await probe.save(probe.key('key', 'another'), 100);
    await eventually(async () => expect(await names()).toEqual([]));
  });

  it('go with the last key that is freed or deleted', async () => {
    await probe.save();
    await probe.claim({ id: probe.key('key', 'another') });
    await probe.store.delete(probe.id);
    expect(await indexEntries()).toBe(3);
    await probe.store.release(probe.key('key', 'another'), OWNER);
    expect(await names()).toEqual([]);
  });

  it.each([
    ['in order', 1],
    ['behind a key that lasts much longer', 100],
  ])('shed keys that expire %s, under writes alone', async (_, firstTtl) => {
    await probe.save(probe.id, firstTtl * 3 * LONG_MS);
    for (let round = 0; round < 8; round++) {
      await times(500, (n) => probe.save(probe.key(`${round}-${n % 250}`, `${n}`), 3 * LONG_MS));
      await age(server, 2 * LONG_MS);
    }
    // Two rounds were alive at the last write, each with 2.5 entries a key.
    expect(await indexEntries()).toBeLessThanOrEqual(2 * 500 * 2.5 + 2);
  });

  it('are exact after more keys have expired than one script sweeps', async () => {
    await times(1200, (n) => probe.save(probe.key(`queued-${n}`), 2 * LONG_MS));
    await probe.save(probe.id, 9 * LONG_MS);
    await times(1200, (n) => probe.save(probe.key(`early-${n}`)));
    await times(700, (n) => probe.claim({ id: probe.key(`abandoned-${n}`) }));
    await age(server, 2 * LONG_MS);

    expect(await probe.page()).toEqual([['user/key'], 1]);
    expect(await indexEntries()).toBe(2);
  });

  it('forget a record that Redis has evicted', async () => {
    await probe.save(probe.key('kept'));
    await probe.save();
    await server.command('DEL', named('k:key'));
    expect(await probe.page()).toEqual([['user/kept'], 1]);
  });

  it('serve more users of one key, and more keys of one user, than one batch', async () => {
    const { store, tenantId } = probe;
    await times(1100, (n) => probe.save(probe.key('1', `user-${n}`)));
    await times(1100, (n) => probe.claim({ id: probe.key(`own-${n}`) }));

    const holders = (await store.find({ tenantId, key: '1' })).map(({ userId }) => userId);
    expect([holders.length, new Set(holders).size]).toEqual([1100, 1100]);
    expect(await probe.page({ userId: 'user', offset: 1099 })).toEqual([['user/own-0'], 1100]);
    await store.delete({ tenantId, key: '1' });
    expect(await count()).toEqual({ completed: 0, inFlight: 1100 });
    await store.deleteTenant(tenantId);
    expect(await names()).toEqual([]);
  });
});

describe('a Redis that is out of memory', () => {
  afterEach(() => server.command('CONFIG', 'SET', 'maxmemory', '0'));

  it('refuses new keys, and still renews, saves and replays those that it has', async () => {
    await probe.claim();
    await server.command('CONFIG', 'SET', 'maxmemory', '1');

    await expect(probe.claim({ id: probe.key('new') })).rejects.toThrow('OOM');
    expect(await probe.store.renew(probe.id, OWNER, 3 * LONG_MS)).toBe(true);
    for (const name of ['k:key', 'running', 'created']) {
      expect(await server.command('PTTL', named(name))).toBeGreaterThan(2 * LONG_MS);
    }
    expect(await count()).toEqual({ completed: 0, inFlight: 1 });
    expect(await probe.finish()).toBe(true);
    expect(await probe.claim()).toMatchObject({ kind: 'finished', request: REQUEST });
    expect(await count()).toEqual({ completed: 1, inFlight: 0 });
  });
});
