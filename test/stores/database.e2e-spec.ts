import { afterAll, afterEach, beforeAll, describe, expect, it } from '@jest/globals';
import { PgLedger } from '../../src/idempotency/pg/index.js';
import { describeStoreContract } from '../../src/idempotency/testing/store-contract.js';
import {
  ANSWER,
  LONG_MS,
  OWNER,
  REQUEST,
  StoreProbe,
} from '../../src/idempotency/testing/store-probe.js';
import { Host } from '../module/host.js';
import { PgBouncer } from '../support/pgbouncer.js';
import { PostgresServer, queryPostgres } from '../support/postgres-server.js';
import { eventually, Gate } from '../support/waiting.js';
import { choose, cleanUpAfterEach, openDatabaseStore, times } from './support.js';

const KEYS = 'onceward_ledger.keys';
let postgres: PostgresServer;
let bouncer: PgBouncer;
let urls: Record<'direct' | 'pooled' | 'serializable', string>;

beforeAll(async () => {
  postgres = await PostgresServer.start();
  bouncer = await PgBouncer.start(postgres);
  const [direct, serializable] = [await postgres.createDatabase(), await postgres.createDatabase()];
  await alter(serializable, 'set default_transaction_isolation = serializable');
  urls = { direct, serializable, pooled: bouncer.urlOf(direct) };
});
afterEach(() => Host.stopAll());
const later = cleanUpAfterEach();
afterAll(async () => {
  await bouncer.stop();
  await postgres.stop();
});

const alter = (url: string, change: string) =>
  queryPostgres(postgres.urlOf('postgres'), `alter database ${url.split('/').at(-1)} ${change}`);

function ledgerOn(connectionString: string, max?: number) {
  const ledger = new PgLedger({ connectionString, max });
  later(() => ledger.close());
  return ledger;
}

async function open(url = urls.direct, max?: number) {
  const ledger = ledgerOn(url, max);
  const store = await openDatabaseStore(ledger);
  later(() => store.close());
  return { ledger, store, probe: new StoreProbe(store) };
}

function receiptOf({ id }: StoreProbe, payload = ANSWER.payload) {
  const times = { createdAt: new Date(), expiresAt: new Date(Date.now() + LONG_MS) };
  return { ...id, ...REQUEST, ...ANSWER, payload, ...times };
}

const payloadsOf = ({ tenantId }: StoreProbe) =>
  queryPostgres(urls.direct, `select payload from ${KEYS} where tenant_id = $1`, [tenantId]);

for (const way of ['direct', 'pooled', 'serializable'] as const) {
  describeStoreContract(`The database store (${way})`, {
    createStore: () => openDatabaseStore(ledgerOn(urls[way])),
  });
}

describe('an answer', () => {
  it('is kept only in its receipt, and its key goes with that receipt', async () => {
    const { ledger, store, probe } = await open();
    await probe.claim();
    await ledger.transaction(() => ledger.insert(receiptOf(probe)));
    await probe.finish();

    expect(await payloadsOf(probe)).toEqual([{ payload: null }]);
    expect(await probe.claim()).toEqual({ kind: 'finished', request: REQUEST, answer: ANSWER });
    expect(await store.find(probe.id)).toMatchObject([{ answer: ANSWER, replayCount: 1 }]);

    await ledger.transaction(() => ledger.delete(probe.id));
    expect(await store.peek(probe.id)).toBeUndefined();
    expect(await probe.claim()).toEqual({ kind: 'won' });
  });

  it('is kept in the store when the receipt has another', async () => {
    const { ledger, probe } = await open();
    await ledger.transaction(() => ledger.insert(receiptOf(probe, Buffer.from('other'))));
    await probe.save();
    expect(await probe.claim()).toMatchObject({ answer: ANSWER });
  });
});

describe("the ledger's transactions", () => {
  it('neither starve the store when they hold the whole pool, nor block it with their locks', async () => {
    const { ledger, store, probe } = await open(urls.direct, 1);
    await ledger.transaction(() => ledger.insert(receiptOf(probe)));
    await probe.save();
    const gate = new Gate();
    const holding = ledger.transaction(async () => {
      await ledger.delete(probe.id);
      await gate.pass();
    });
    await gate.reached;

    expect(await probe.claim()).toMatchObject({ kind: 'finished' });
    await probe.save(probe.key('new'));
    expect(await store.count(probe.tenantId)).toEqual({ completed: 2, inFlight: 0 });
    gate.open();
    await holding;
  });

  it('are not joined: a claim is seen at once, and outlasts a rollback', async () => {
    const { ledger, probe } = await open();
    const work = async () => {
      await probe.claim();
      expect(await payloadsOf(probe)).toHaveLength(1);
      throw new Error('roll back');
    };
    await expect(ledger.transaction(work)).rejects.toThrow('roll back');
    expect(await probe.store.release(probe.id, OWNER)).toBe(true);
  });
});

it('purges expired keys in batches, and deletes a tenant of several batches', async () => {
  const url = await postgres.createDatabase();
  const { store, probe } = await open(url);
  await times(2100, (n) => probe.claim({ id: probe.key(`${n}`), lockTtlMs: n % 2 ? LONG_MS : 0 }));
  const rows = async () => (await queryPostgres(url, `select from ${KEYS}`)).length;

  while (await store.purge());
  expect(await rows()).toBe(1050);
  await store.deleteTenant(probe.tenantId);
  expect(await rows()).toBe(0);
});

it('leaves alone a key of an unknown version', async () => {
  const { probe } = await open();
  await probe.claim();
  await queryPostgres(urls.direct, `update ${KEYS} set version = 2 where tenant_id = $1`, [
    probe.tenantId,
  ]);
  await expect(probe.claim()).rejects.toThrow('unknown version');
});

it('does not start on a read-only database, and says so', async () => {
  const url = await postgres.createDatabase();
  await open(url);
  await alter(url, 'set default_transaction_read_only = on');
  const { choice } = await choose('', { store: 'database', ledger: ledgerOn(url) });
  expect(choice).toEqual({ kind: 'failed', problem: expect.stringMatching(/STORE.*read-only/) });
});

it('runs a key once over two replicas behind PgBouncer, and serves the admin routes', async () => {
  const url = bouncer.urlOf(await postgres.createDatabase());
  const start = () => Host.start({ options: { store: 'database', receipts: ledgerOn(url, 2) } });
  const [one, two] = [await start(), await start()];
  const gate = new Gate();
  one.handler = () => gate.pass().then(() => ({ id: 1 }));

  const first = one.send();
  await gate.reached;
  expect((await two.send()).error).toBe('in_progress');
  expect((await two.admin('/stats')).json).toMatchObject({
    in_flight: 1,
    backend: { backend: 'database', shared: true, degraded: false },
  });
  gate.open();
  await first;
  expect(await two.send()).toMatchObject({ json: { id: 1 }, replayed: 'true' });
  expect(await queryPostgres(url, `select payload from ${KEYS}`)).toEqual([{ payload: null }]);

  expect((await two.admin('')).json).toMatchObject({ total_count: 1, data: [{ key: 'K' }] });
  expect((await two.admin('/K')).json).toMatchObject({ replay_count: 1 });
  await two.admin('/K', { method: 'DELETE' });
  await two.send();
  expect(two.runs).toBe(1);

  const burst = await Promise.all(Array.from({ length: 20 }, (_, n) => two.send({ key: `${n}` })));
  expect(new Set(burst.map(({ status }) => status))).toEqual(new Set([201]));
});

it('keeps its claims through a crash of PostgreSQL, and serves again by itself', async () => {
  const { probe } = await open();
  await probe.claim();
  await postgres.kill();
  await expect(probe.store.ping()).rejects.toThrow();
  await postgres.restart();
  expect(await eventually(() => probe.store.renew(probe.id, OWNER, LONG_MS))).toBe(true);
});
