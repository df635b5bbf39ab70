import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import type { IdempotencyStore } from '../../src/idempotency/ports/idempotency-store.js';
import { StoreProbe } from '../../src/idempotency/testing/store-probe.js';
import { Certificate } from '../support/certificate.js';
import type { RedisServer } from '../support/redis-server.js';
import { startCluster, startSentinelGroup } from '../support/redis-topologies.js';
import { eventually } from '../support/waiting.js';
import { ACL_RULES, choose, cleanUpAfterEach, openRedisStore, trust } from './support.js';

const FAILOVER_MS = 60_000;
const TEST_MS = 150_000;
const tls = new Certificate();
const access = { password: 'data-secret', tls };
const later = cleanUpAfterEach();

beforeAll(() => void trust(tls));
afterAll(() => tls.remove());

async function open(url: string) {
  const store = await openRedisStore(url, { storeTimeoutMs: 2000 });
  later(() => store.close());
  return store;
}

async function reasonFor(url: string) {
  const { choice } = await choose(url);
  return choice.kind === 'chosen' ? choice.store.info.reason : choice.problem;
}

function probeOnFirstShard(store: IdempotencyStore, node: RedisServer) {
  return eventually(async () => {
    const probe = new StoreProbe(store);
    expect(await node.command('CLUSTER', 'KEYSLOT', probe.tenantId)).toBeLessThan(5000);
    return probe;
  });
}

/** A finished key and a running one both come through the loss of their master. */
async function expectToSurvive(probe: StoreProbe, replica: RedisServer, lose: () => unknown) {
  const running = probe.key('running');
  await probe.save();
  await probe.claim({ id: running });
  await eventually(async () => expect(await replica.command('DBSIZE')).toBe(5));

  await lose();
  await expect(probe.claim()).rejects.toThrow();

  // Service may come and go until every server has heard of the new master.
  await eventually(async () => {
    expect(await probe.claim()).toMatchObject({ kind: 'finished' });
    await probe.finish({ id: running });
    await probe.claim({ id: probe.key('after') });
    expect(await probe.store.count(probe.tenantId)).toEqual({ completed: 2, inFlight: 1 });
    await probe.store.ping();
  }, FAILOVER_MS);
}

it.each(['kill', 'pause'] as const)(
  'follows Sentinel to a new master, with passwords and TLS (%s)',
  async (fault) => {
    const group = await startSentinelGroup(access, 'watch-secret');
    later(group.stop);
    const { port } = group.sentinel;
    const url = `rediss+sentinel://:data-secret@127.0.0.1:${port}/main?sentinel_password=watch-secret`;

    expect(await reasonFor(url.replace('data-secret', 'x1'))).toMatch(/refused.*WRONGPASS/);
    expect(await reasonFor(url.replace('watch-secret', 'x1'))).toMatch(/refused.*WRONGPASS/);
    expect(await reasonFor(url.replace('main', 'typo'))).toContain('No such master');

    const probe = new StoreProbe(await open(url));
    await expectToSurvive(probe, group.replica, () => group.master[fault]());
  },
  TEST_MS,
);

it.each(['kill', 'pause'] as const)(
  'follows a Cluster to a new master, with a password and TLS (%s)',
  async (fault) => {
    const cluster = await startCluster(access);
    later(cluster.stop);
    const [master] = cluster.masters;
    const replica = await cluster.addReplica(master);
    const url = `rediss+cluster://:data-secret@${cluster.hosts}`;

    expect(await reasonFor(url.replace('data-secret', 'x1'))).toMatch(/refused.*WRONGPASS/);
    expect(await reasonFor(master.url)).toContain('needs a redis+cluster:// URL');

    const probe = await probeOnFirstShard(await open(url), master);
    await expectToSurvive(probe, replica, () => master[fault]());
  },
  TEST_MS,
);

it('boots on a Cluster whose masters are still checking the password', async () => {
  const cluster = await startCluster({ password: 'secret' });
  later(cluster.stop);
  const url = `redis+cluster://:secret@${cluster.hosts}`;
  const [, slow] = cluster.masters;

  for (let boot = 0; boot < 10; boot++) {
    // It then answers AUTH and INFO together, after the others have made the client ready.
    slow.pause();
    const [store] = await Promise.all([open(url), sleep(100).then(() => slow.resume())]);
    expect(await new StoreProbe(store).claim()).toMatchObject({ kind: 'won' });
  }
});

it("never frees a key while a Cluster moves its tenant's slot, as an ACL user", async () => {
  const cluster = await startCluster();
  later(cluster.stop);
  for (const master of cluster.masters) {
    const rules = `app on >secret ${ACL_RULES} +cluster|slots +cluster|info +asking`;
    await master.command('ACL', 'SETUSER', ...rules.split(' '));
  }
  const [from, to] = cluster.masters;
  const store = await open(`redis+cluster://app:secret@${cluster.hosts}`);
  const probe = await probeOnFirstShard(store, from);
  await probe.save();

  const slot = await from.command('CLUSTER', 'KEYSLOT', probe.tenantId);
  const toId = await to.command('CLUSTER', 'MYID');
  await to.command('CLUSTER', 'SETSLOT', slot, 'IMPORTING', await from.command('CLUSTER', 'MYID'));
  await from.command('CLUSTER', 'SETSLOT', slot, 'MIGRATING', toId);
  for (const name of await from.command('KEYS', '*')) {
    await from.command('MIGRATE', '127.0.0.1', to.port, name, 0, 20_000);
    await expect(probe.claim()).rejects.toThrow('Too many Cluster redirections');
  }
  for (const master of [to, from]) await master.command('CLUSTER', 'SETSLOT', slot, 'NODE', toId);

  expect(await eventually(() => probe.claim())).toMatchObject({ kind: 'finished' });
});
