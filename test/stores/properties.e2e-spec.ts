import { afterAll, beforeAll, expect, it } from '@jest/globals';
import fc from 'fast-check';
import type { IdempotencyStore } from '../../src/idempotency/ports/idempotency-store.js';
import { PgLedger } from '../../src/idempotency/pg/index.js';
import { MemoryStore } from '../../src/idempotency/stores/memory/memory-store.js';
import {
  ANSWER,
  LONG_MS,
  OTHER_REQUEST,
  REQUEST,
} from '../../src/idempotency/testing/store-probe.js';
import { PostgresServer } from '../support/postgres-server.js';
import { RedisServer } from '../support/redis-server.js';
import { ModelStore } from './model-store.js';
import { age, openDatabaseStore, openRedisStore } from './support.js';

/** Time moves in whole hours, beside which the time that a run really takes is nothing. */
const HOUR = 3_600_000;
const AGE_SQL = `update onceward_ledger.keys
  set created_at = created_at - $1::interval, expires_at = expires_at - $1::interval`;

let server: RedisServer;
let redis: IdempotencyStore;
let postgres: PostgresServer;
let ledger: PgLedger;
let database: IdempotencyStore;

beforeAll(async () => {
  server = await RedisServer.start();
  redis = await openRedisStore(server.url);
  postgres = await PostgresServer.start();
  ledger = new PgLedger({ connectionString: await postgres.createDatabase() });
  database = await openDatabaseStore(ledger);
});
afterAll(async () => {
  await Promise.all([redis.close(), database.close(), ledger.close()]);
  await Promise.all([server.stop(), postgres.stop()]);
});

const hours = (max: number) => fc.integer({ min: 1, max }).map((count) => count * HOUR);
const tenantId = fc.constantFrom('t', 't', 't', 'other');
const userId = fc.constantFrom('a', 'b', 'c');
const anyUser = fc.option(userId, { nil: undefined, freq: 2 });
const key = fc.constantFrom('k', 'k2');
const id = fc.record({ tenantId, userId, key });
const selector = fc.record({ tenantId, key, userId: anyUser });
const owner = fc.constantFrom('x', 'x', 'y');
const request = fc.constantFrom(REQUEST, OTHER_REQUEST);
const answer = fc.constantFrom(ANSWER, { status: 404, payload: Buffer.from('\n') });
const limit = fc.nat(8);

const step = (weight: number, method: string, ...args: fc.Arbitrary<unknown>[]) => ({
  weight,
  arbitrary: fc.tuple(fc.constant(method), ...args),
});
const steps = fc.array(
  fc.oneof(
    step(20, 'claim', id, fc.record({ owner, request, lockTtlMs: hours(4) })),
    step(
      20,
      'finish',
      id,
      fc.record({ owner, request, answer, ttlMs: hours(8), evenIfFree: fc.boolean() }),
    ),
    step(6, 'renew', id, owner, hours(4)),
    step(4, 'release', id, owner),
    step(2, 'peek', id),
    step(2, 'countReplay', id),
    step(4, 'list', fc.record({ tenantId, userId: anyUser, limit, offset: fc.nat(2) })),
    step(4, 'count', tenantId),
    step(4, 'find', selector),
    step(3, 'delete', selector),
    step(1, 'deleteTenant', tenantId),
    step(8, 'pass', hours(2)),
  ),
  { maxLength: 150, size: 'max' },
);

/** A call's result as plain data, with its times as whole hours from `now`. */
async function resultOf(store: any, method: string, args: unknown[], now: number) {
  const inHours = (name: string, value: any) =>
    name.endsWith('At') ? Math.round((value - now) / HOUR) : value;
  return JSON.parse(JSON.stringify([await store[method](...args)], inHours));
}

it('gives the same results in memory, Redis, PostgreSQL and a model, whatever is done', async () => {
  const property = fc.asyncProperty(steps, async (calls) => {
    await server.flushall();
    await ledger.pool.query('delete from onceward_ledger.keys');
    const model = new ModelStore();
    const memory = new MemoryStore({ now: () => model.now });

    for (const [method, ...args] of calls) {
      if (method === 'pass') {
        model.pass(args[0] as number);
        await age(server, args[0] as number);
        await ledger.pool.query(AGE_SQL, [`${args[0]} milliseconds`]);
        continue;
      }
      const expected = await resultOf(model, method, args, model.now);
      expect(await resultOf(memory, method, args, model.now)).toEqual(expected);
      expect(await resultOf(redis, method, args, Date.now())).toEqual(expected);
      expect(await resultOf(database, method, args, Date.now())).toEqual(expected);
    }

    await age(server, 9 * HOUR);
    expect(await server.command('KEYS', '*')).toEqual([]);
  });
  await fc.assert(property, { seed: 20_260_101, numRuns: 100 });
}, 120_000);

const awkward = fc.constantFrom(
  ...[':', '{', '}', '}:k:', ' ', '!', '%', '%0020', '\0', '\n', 'a', '\ud800', '\udc00', '\ufffd'],
  ...['\uffff', '\uffff0000'],
);
const pieces = fc.array(
  fc.oneof(
    { weight: 5, arbitrary: awkward },
    { weight: 1, arbitrary: fc.string({ unit: 'binary' }) },
  ),
  { maxLength: 4 },
);

/** Every way to cut the same pieces into a tenant, a user and a key, with either of the last first. */
function cuts(texts: string[]) {
  const join = (from: number, to?: number) => texts.slice(from, to).join('');
  const ids = [];
  for (let i = 0; i <= texts.length; i++) {
    for (let j = i; j <= texts.length; j++) {
      ids.push({ tenantId: join(0, i), userId: join(i, j), key: join(j) });
      ids.push({ tenantId: join(0, i), userId: join(j), key: join(i, j) });
    }
  }
  return ids;
}

it.each(['memory', 'redis', 'database'] as const)(
  'lets no texts of tenant, user and key collide in %s',
  async (name) => {
    const store = { memory: new MemoryStore(), redis, database }[name];
    await server.flushall();
    const texts = fc.sample(pieces, { seed: 7, numRuns: 300 });
    const ids = new Map(texts.flatMap(cuts).map((id) => [JSON.stringify(id), id]));
    expect(ids.size).toBeGreaterThan(1500);

    const all = [...ids.values()];
    const requestOf = (id: (typeof all)[number]) => ({ ...REQUEST, path: id.key + id.userId });
    for (const id of all) {
      const claim = { owner: 'x', request: requestOf(id), lockTtlMs: LONG_MS };
      expect(await store.claim(id, claim)).toEqual({ kind: 'won' });
    }

    for (const [tenantId, own] of groupByTenant(all)) {
      const { keys } = await store.list({ tenantId, limit: all.length, offset: 0 });
      expect(keys.reverse()).toMatchObject(own.map((id) => ({ ...id, path: requestOf(id).path })));
      const { key } = own[0]!;
      const holders = own.filter((id) => id.key === key);
      expect((await store.find({ tenantId, key })).reverse()).toMatchObject(holders);
    }
  },
);

function groupByTenant<T extends { tenantId: string }>(ids: T[]) {
  const groups = new Map<string, T[]>();
  for (const id of ids) groups.set(id.tenantId, [...(groups.get(id.tenantId) ?? []), id]);
  return groups;
}
