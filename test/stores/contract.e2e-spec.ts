import { afterAll, beforeAll, expect, it } from '@jest/globals';
import type { IdempotencyStore } from '../../src/idempotency/ports/idempotency-store.js';
import { MemoryStore } from '../../src/idempotency/stores/memory/memory-store.js';
import { describeStoreContract } from '../../src/idempotency/testing/store-contract.js';
import { RedisServer } from '../support/redis-server.js';
import { startCluster } from '../support/redis-topologies.js';
import { openRedisStore } from './support.js';

let server: RedisServer;
let cluster: Awaited<ReturnType<typeof startCluster>>;

beforeAll(async () => {
  [server, cluster] = await Promise.all([RedisServer.start(), startCluster()]);
});
afterAll(() => Promise.all([server.stop(), cluster.stop()]));

describeStoreContract('The memory store', { createStore: () => new MemoryStore() });
describeStoreContract('Redis', { createStore: () => openRedisStore(server.url) });
describeStoreContract('Redis Cluster', {
  createStore: () => openRedisStore(`redis+cluster://${cluster.hosts}`),
});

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

  await expect(tests.get('lets only the owner renew, finish or free a key')!()).rejects.toThrow();
  await expect(tests.get('has nothing for a new tenant')!()).resolves.toBeUndefined();
});
