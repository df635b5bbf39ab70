import { afterAll, beforeAll, expect, it } from '@jest/globals';
import * as ioredis6 from 'ioredis';
import * as ioredis5 from 'ioredis5';
import { redisStore } from '../../src/idempotency/index.js';
import type { IdempotencyStore } from '../../src/idempotency/ports/idempotency-store.js';
import { MemoryStore } from '../../src/idempotency/stores/memory/memory-store.js';
import { describeStoreContract } from '../../src/idempotency/testing/store-contract.js';
import { requireCondaProgram } from '../support/conda-packages.js';
import { RedisServer } from '../support/redis-server.js';
import { startCluster } from '../support/redis-topologies.js';
import { ACL_RULES, openRedisStore } from './support.js';

let server: RedisServer;
let valkey: RedisServer;
const hostClients: { disconnect(): void }[] = [];
let cluster: Awaited<ReturnType<typeof startCluster>>;

beforeAll(async () => {
  [server, cluster] = await Promise.all([RedisServer.start(), startCluster()]);
  await server.command('ACL', 'SETUSER', 'app', 'on', '>secret', ...ACL_RULES.split(' '));
  valkey = await RedisServer.start({ program: requireCondaProgram('valkey-server') });
}, 600_000);
afterAll(() => {
  for (const client of hostClients) client.disconnect();
  return Promise.all([server.stop(), cluster.stop(), valkey?.stop()]);
});

describeStoreContract('The memory store', { createStore: () => new MemoryStore() });
describeStoreContract("Redis, as the manual's ACL user", {
  createStore: () => openRedisStore(`redis://app:secret@127.0.0.1:${server.port}/1`),
});
describeStoreContract('Valkey', { createStore: () => openRedisStore(valkey.url) });
describeStoreContract('Redis Cluster', {
  createStore: () => openRedisStore(`redis+cluster://${cluster.hosts}`),
});

for (const [version, { Redis, Cluster }] of [
  [5, ioredis5],
  [6, ioredis6],
] as [number, any][]) {
  const storeOn = (client: any) => {
    hostClients.push(client);
    return redisStore(client);
  };
  const unusual = { keyPrefix: 'app:', stringNumbers: true, enableAutoPipelining: true };
  describeStoreContract(`A client of ioredis ${version} with options of its own`, {
    createStore: () => storeOn(new Redis(server.url, unusual)),
  });
  describeStoreContract(`A Cluster of ioredis ${version}`, {
    createStore() {
      const seed = { host: '127.0.0.1', port: cluster.masters[0].port };
      return storeOn(new Cluster([seed], { keyPrefix: 'app:', scaleReads: 'all' }));
    },
  });
}

it('fails a store that lets anyone free a key, under a runner that it is given', async () => {
  class CarelessStore extends MemoryStore {
    override async release(...[id]: Parameters<IdempotencyStore['release']>) {
      await this.delete(id);
      return true;
    }
  }
  const tests = new Map<string, () => Promise<void>>();
  describeStoreContract('A careless store', {
    createStore: () => new CarelessStore(),
    describe: (_name, body) => body(),
    it: (name, body) => tests.set(name, body),
  });

  await expect(
    tests.get('lets only the owner renew, finish or release a key')!(),
  ).rejects.toThrow();
  await expect(tests.get('has nothing for a new tenant')!()).resolves.toBeUndefined();
});
