import { afterAll, afterEach, beforeAll, beforeEach, expect, it } from '@jest/globals';
import { ANSWER, LONG_MS, StoreProbe } from '../../src/idempotency/testing/store-probe.js';
import { RedisServer } from '../support/redis-server.js';
import { age, openRedisStore } from './support.js';

let server: RedisServer;
let probe: StoreProbe;

beforeAll(async () => (server = await RedisServer.start()));
afterAll(() => server.stop());
beforeEach(async () => {
  await server.flushall();
  probe = new StoreProbe(await openRedisStore(server.url));
  await server.command('CONFIG', 'RESETSTAT');
});
afterEach(async () => {
  await server.command('CONFIG', 'SET', 'maxmemory', '0');
  await probe.store.close();
});

const keys = (count: number) => Array.from({ length: count }, (_, n) => probe.key(`key-${n}`));
const count = () => probe.store.count(probe.tenantId);
const outcomes = async (calls: Promise<any>[]) =>
  (await Promise.allSettled(calls)).map((call) =>
    call.status === 'fulfilled' ? (call.value.kind ?? call.value) : call.reason.message,
  );

async function scriptCalls() {
  const stats = String(await server.command('INFO', 'commandstats'));
  const counts = [...stats.matchAll(/cmdstat_eval(?:sha)?:calls=(\d+)/g)];
  return counts.reduce((total, [, calls]) => total + Number(calls), 0);
}

it('claims and finishes the keys of one turn in a call for every 32, and lists them in order', async () => {
  await Promise.all(keys(40).map((id) => probe.claim({ id })));
  await Promise.all(keys(40).map((id) => probe.finish({ id })));
  expect(await scriptCalls()).toBe(4);
  const newestFirst = keys(40).map(({ key }) => `user/${key}`);
  expect(await probe.page()).toEqual([newestFirst.reverse(), 40]);
});

it('lets one of the claims of a key in one turn win, for each user', async () => {
  const ids = ['ann', 'ann', 'bob', 'ann', 'bob'].map((user) => probe.key('key', user));
  const claims = ids.map((id, n) => probe.claim({ id, owner: `owner-${n}` }));
  expect(await outcomes(claims)).toEqual(['won', 'running', 'won', 'running', 'running']);
  expect(await count()).toEqual({ completed: 0, inFlight: 2 });
});

it('gives each finish its own outcome and TTL', async () => {
  const [long, short, stolen, lost, free] = keys(5);
  await Promise.all([long, short, stolen].map((id) => probe.claim({ id })));
  const finishes = [
    probe.finish({ id: long, ttlMs: 3 * LONG_MS }),
    probe.finish({ id: short, ttlMs: LONG_MS / 2 }),
    probe.finish({ id: stolen, owner: 'another' }),
    probe.finish({ id: lost }),
    probe.finish({ id: free, ttlMs: 2 * LONG_MS, evenIfFree: true }),
  ];
  expect(await outcomes(finishes)).toEqual([true, true, false, false, true]);
  expect(await count()).toEqual({ completed: 3, inFlight: 1 });
  await age(server, 1.5 * LONG_MS);
  expect(await probe.page()).toEqual([['user/key-4', 'user/key-0'], 2]);
  await age(server, LONG_MS);
  expect(await probe.page()).toEqual([['user/key-0'], 1]);
});

it('fails only the key whose record has an unknown version', async () => {
  await server.command('SET', `idem:{${probe.tenantId}}:k:key-1`, '\x02future');
  const unknown = expect.stringContaining('unknown version');
  expect(await outcomes(keys(3).map((id) => probe.claim({ id })))).toEqual(['won', unknown, 'won']);
  expect(await outcomes(keys(3).map((id) => probe.finish({ id })))).toEqual([true, unknown, true]);
});

it('replays beside the new keys that a full Redis refuses', async () => {
  await probe.save(probe.key('key-1'));
  await server.command('CONFIG', 'SET', 'maxmemory', '1');
  const full = expect.stringContaining('OOM');
  const claims = keys(3).map((id) => probe.claim({ id }));
  expect(await outcomes(claims)).toEqual([full, 'finished', full]);
  expect(await count()).toEqual({ completed: 1, inFlight: 0 });
});

it('sends large answers apart', async () => {
  await Promise.all(keys(3).map((id) => probe.claim({ id })));
  const answer = { ...ANSWER, payload: Buffer.alloc(2 ** 20) };
  await Promise.all(keys(3).map((id) => probe.finish({ id, answer })));
  expect(await scriptCalls()).toBe(1 + 3);
});
