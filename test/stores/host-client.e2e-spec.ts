import { once } from 'node:events';
import { afterAll, afterEach, beforeAll, describe, expect, it } from '@jest/globals';
import { Redis as Redis6 } from 'ioredis';
import { Redis as Redis5 } from 'ioredis5';
import { IdempotencyRedis, redisStore } from '../../src/idempotency/index.js';
import { GuardedStore } from '../../src/idempotency/stores/guarded-store.js';
import { OWNER, StoreProbe } from '../../src/idempotency/testing/store-probe.js';
import { Host } from '../module/host.js';
import { RedisServer } from '../support/redis-server.js';
import { TcpProxy } from '../support/tcp-proxy.js';
import { eventually } from '../support/waiting.js';
import { choose, cleanUpAfterEach, SILENT } from './support.js';

let server: RedisServer;

beforeAll(async () => void (server = await RedisServer.start()));
afterAll(() => server.stop());
afterEach(() => Host.stopAll());
const later = cleanUpAfterEach();

it('refuses what is no ioredis client, and a client without redisStore', async () => {
  expect(() => redisStore('redis://host' as any)).toThrow('ioredis 5 or 6');
  const store = new Redis6(server.port, '127.0.0.1', { lazyConnect: true }) as any;
  await expect(Host.start({ options: { store } })).rejects.toThrow('must be redisStore(client)');
});

describe.each([
  [5, Redis5 as unknown as typeof Redis6],
  [6, Redis6],
])("the host's own client of ioredis %d", (_, Redis) => {
  /** With ioredis's defaults, it queues commands while away and resends those that got no reply. */
  async function connect(options = {}) {
    await server.flushall();
    const proxy = await TcpProxy.start(server.port);
    const client = new Redis(proxy.port, '127.0.0.1', options).on('error', () => {});
    later(() => proxy.stop());
    later(() => client.disconnect());
    if (client.status !== 'wait') await once(client, 'ready');
    return { client, proxy, probe: new StoreProbe(redisStore(client)) };
  }

  function loseNextReply(proxy: TcpProxy, isDone: () => Promise<unknown>) {
    proxy.dropReplies = true;
    return eventually(isDone).then(() => {
      proxy.cut();
      proxy.dropReplies = false;
    });
  }

  it('holds keys under its prefix and the keyspace, and is left as it was', async () => {
    const { client } = await connect({ keyPrefix: 'app:' });
    const state = () => [
      JSON.stringify(client.options),
      client.eventNames().map((event) => [event, client.listenerCount(event)]),
    ];
    const before = state();
    const host = await Host.start({ options: { store: redisStore(client), keyspace: 'shop' } });

    const [first, second] = [await host.send(), await host.send()];
    expect([second.text, second.replayed, host.runs]).toEqual([first.text, 'true', 1]);
    expect((await host.admin('/stats')).json).toMatchObject({
      completed: 1,
      backend: { backend: 'redis', shared: true },
    });
    expect(await server.command('KEYS', '*:k:*')).toEqual(['app:shop:{default}:k:K']);
    expect(host.app.get(IdempotencyRedis).client).toBe(client);

    await host.stop();
    expect(state()).toEqual(before);
    expect(await client.ping()).toBe('PONG');
  });

  it('is not connected at boot if it is lazy, and serves a first burst', async () => {
    const { client } = await connect({ lazyConnect: true });
    const host = await Host.start({ options: { store: redisStore(client) } });
    expect(client.status).toBe('wait');
    const burst = await Promise.all(['a', 'b', 'c'].map((key) => host.send({ key })));
    expect(burst.map(({ status }) => status)).toEqual([201, 201, 201]);
  });

  it('stops the boot if Redis refuses its work, and only warns if Redis is away', async () => {
    const { client, proxy } = await connect();
    await server.command('ACL', 'SETUSER', 'default', '-time');
    const refused = await choose('', { store: redisStore(client) });
    await server.command('ACL', 'SETUSER', 'default', '+time');
    expect(refused.choice).toEqual({ kind: 'failed', problem: expect.stringContaining('(TIME)') });

    const closed = once(client, 'close');
    await proxy.stop();
    await closed;
    const { choice, warnings } = await choose('', { store: redisStore(client) });
    expect(choice).toMatchObject({ store: { info: { backend: 'redis' } } });
    expect(warnings).toEqual([expect.stringMatching(/until Redis serves.*ECONNREFUSED/)]);
  });

  it('is given nothing to queue while it is away', async () => {
    const { client, proxy, probe } = await connect({ retryStrategy: () => 3_600_000 });
    await probe.store.ping();
    proxy.cut();
    await once(client, 'reconnecting');
    await expect(probe.claim()).rejects.toThrow('not connected');
    await expect(probe.store.ping()).rejects.toThrow('not connected');

    await client.connect();
    expect(await probe.store.peek(probe.id)).toBeUndefined();
  });

  it('wins a claim and saves an answer that it sends twice', async () => {
    const { proxy, probe } = await connect();
    await probe.save(probe.key('loads the scripts'));
    const hasStatus = (status: number) => async () => {
      const name = `idem:{${probe.tenantId}}:k:key`;
      expect(await server.command('BITFIELD', name, 'GET', 'u24', 0)).toEqual([0x10000 + status]);
    };

    const [, claim] = await Promise.all([loseNextReply(proxy, hasStatus(0)), probe.claim()]);
    expect(claim).toEqual({ kind: 'won' });
    const [, saved] = await Promise.all([loseNextReply(proxy, hasStatus(201)), probe.finish()]);
    expect(saved).toBe(true);
  });

  it('frees a key whose claim it delivers after the request was refused', async () => {
    const { client, proxy, probe } = await connect({ retryStrategy: () => 3_600_000 });
    const guarded = new GuardedStore(probe.store, 200, SILENT);
    await probe.save(probe.key('loads the scripts'));
    proxy.dropRequests = true;
    const claim = { owner: OWNER, request: { method: 'POST', path: '/', fingerprint: 'f' } };
    await expect(guarded.claim(probe.id, { ...claim, lockTtlMs: 1e7 })).rejects.toThrow(
      'no answer',
    );
    proxy.cut();
    await once(client, 'reconnecting');
    await expect(guarded.release(probe.id, OWNER)).rejects.toThrow('not connected');

    proxy.dropRequests = false;
    let sent = '';
    proxy.onRequest = (chunk) => (sent += chunk.toString());
    await client.connect();
    await eventually(async () => expect(await probe.store.peek(probe.id)).toBeUndefined());
    expect(sent).toContain('user POST / f');
  });
});
