import { describe, expect, it } from '@jest/globals';
import { IdempotencyHealthIndicator } from '../../src/idempotency/index.js';
import { GuardedStore } from '../../src/idempotency/stores/guarded-store.js';
import { StoreProbe } from '../../src/idempotency/testing/store-probe.js';
import { RedisServer, type RedisServerOptions } from '../support/redis-server.js';
import { startCluster } from '../support/redis-topologies.js';
import { eventually } from '../support/waiting.js';
import {
  ACL_RULES,
  answeredInTime,
  choose,
  cleanUpAfterEach,
  openRedisStore,
  SILENT,
} from './support.js';

const later = cleanUpAfterEach();

async function start(options?: RedisServerOptions) {
  const server = await RedisServer.start(options);
  later(() => server.stop());
  return server;
}

async function open(url: string, storeTimeoutMs = 20_000) {
  const store = new GuardedStore(
    await openRedisStore(url, { storeTimeoutMs }),
    storeTimeoutMs,
    SILENT,
  );
  later(() => store.close());
  const indicator = new IdempotencyHealthIndicator(store, { isCustom: false });
  const check = async () => (await indicator.check()).idempotency;
  return { store, check, health: () => answeredInTime(check) };
}

const allow = (server: RedisServer, rules: string) =>
  server.command('ACL', 'SETUSER', 'default', ...rules.split(' '));
const configure = (server: RedisServer, name: string, value: string | number) =>
  server.command('CONFIG', 'SET', name, value);

describe('a Redis that will serve later', () => {
  async function expectToWait(url: string, cause: RegExp, letServe: () => Promise<unknown>) {
    const warnings: string[] = [];
    const booting = choose(url, {}, warnings);
    await eventually(() => expect(warnings).toHaveLength(1));
    expect(warnings[0]).toMatch(/^Waiting for Redis at 127\.0\.0\.1:\d+: /);
    expect(warnings[0]).toMatch(cause);
    await letServe();
    const { choice } = await booting;
    if (choice.kind === 'failed') throw new Error(choice.problem);
    later(() => choice.store.close());
    expect(choice.store.info).toMatchObject({ backend: 'redis', degraded: false });
    await new StoreProbe(choice.store).save();
  }

  it('is waited for while it loads its data', async () => {
    const args = '--enable-debug-command yes --loading-process-events-interval-bytes 1024';
    const server = await start({ args: [...args.split(' '), '--rdbcompression', 'no'] });
    await server.command('DEBUG', 'POPULATE', 10_000, 'filler', 1024);
    await configure(server, 'key-load-delay', 10_000);
    const reloading = server.command('DEBUG', 'RELOAD');
    await eventually(async () => expect(await server.command('INFO')).toContain('\nloading:1'));

    await expectToWait(server.url, /LOADING/, () => configure(server, 'key-load-delay', 0));
    await reloading;
  });

  it.each([0, 3])('is waited for while it runs a long script, on database %d', async (db) => {
    const server = await start({ args: ['--lua-time-limit', '10'] });
    server.command('EVAL', 'while true do end', 0).catch(() => {});
    await eventually(() => expect(server.command('GET', 'x')).rejects.toThrow('BUSY'));

    const url = `redis://127.0.0.1:${server.port}/${db}`;
    await expectToWait(url, /BUSY/, () => server.command('SCRIPT', 'KILL'));
  });
});

describe('a Redis that answers, but takes no key', () => {
  const STATES: [string, RegExp, (server: RedisServer) => Promise<unknown>][] = [
    ['forbids TIME', /can't run this command.*\(TIME\)/, (server) => allow(server, '-time')],
    ['forbids streams', /\(XRANGE, XREVRANGE, XDEL\)/, (server) => allow(server, '-@stream')],
    ['forbids EVALSHA', /NOPERM.*evalsha/, (server) => allow(server, '-evalsha')],
    ['lacks replicas', /NOREPLICAS/, (server) => configure(server, 'min-replicas-to-write', 1)],
  ];

  it.each(STATES)('is named at boot and in health when it %s', async (_, cause, enter) => {
    const server = await start();
    const { store, health } = await open(server.url);
    await new StoreProbe(store).save();
    await enter(server);

    await expect(new StoreProbe(store).claim()).rejects.toThrow();
    expect(await health()).toMatchObject({ ready: false, cause: expect.stringMatching(cause) });
    const { choice } = await choose(server.url, { store: 'redis' });
    expect(choice).toEqual({ kind: 'failed', problem: expect.stringMatching(cause) });
  });

  it('is named in health when it has become a replica', async () => {
    const [server, master] = [await start(), await start()];
    const { health } = await open(server.url);
    await server.command('REPLICAOF', '127.0.0.1', master.port);
    await eventually(async () => expect((await health()).cause).toContain('READONLY'));
  });

  it('is kept when it is full, with a warning, and still lets an admin delete', async () => {
    const server = await start();
    const { store, health } = await open(server.url);
    const probe = new StoreProbe(store);
    await probe.save();
    await configure(server, 'maxmemory', 1);

    expect(await health()).toMatchObject({ ready: false, cause: expect.stringContaining('OOM') });
    const { choice, warnings } = await choose(server.url);
    if (choice.kind === 'chosen') later(() => choice.store.close());
    expect(choice).toMatchObject({ store: { info: { backend: 'redis' } } });
    expect(warnings).toEqual([expect.stringMatching(/^Redis is full.*OOM/)]);
    await store.peek(probe.id);
    await store.delete(probe.id);

    await configure(server, 'maxmemory', 0);
    await eventually(async () => expect(await health()).toMatchObject({ ready: true }));
    expect(await server.command('KEYS', '*')).toEqual([]);
  });

  it('is named in health when it has gone, or has another password', async () => {
    const server = await start({ password: 'first-secret' });
    const { health } = await open(server.url);
    const expectCause = (cause: RegExp) =>
      eventually(async () => expect((await health()).cause).toMatch(cause));
    await server.kill();
    await expectCause(/^not connected to Redis: connect ECONNREFUSED/);

    await start({ port: server.port, password: 'second-secret' });
    await expectCause(/^not connected to Redis: WRONGPASS/);
  });

  it('is reported when frozen, long before the store gives up', async () => {
    const server = await start();
    const { check } = await open(server.url, 3_600_000);
    server.pause();
    later(() => server.resume());
    expect(await check()).toMatchObject({ ready: false, cause: 'no answer within 750 ms' });
  });
});

describe('a locked-down Redis', () => {
  it("gives the manual's user no way to empty it", async () => {
    const server = await start();
    await allow(server, `-@all resetkeys ${ACL_RULES}`);
    for (const command of ['FLUSHALL', 'FLUSHDB', 'KEYS *', 'SWAPDB 0 1', 'SCRIPT FLUSH']) {
      const [name, ...args] = command.split(' ');
      await expect(server.command(name!, ...args)).rejects.toThrow('NOPERM');
    }
  });

  it('serves with INFO renamed, also after a reconnect', async () => {
    const server = await start({ config: ['rename-command INFO ""'] });
    const { store, health } = await open(server.url);
    await new StoreProbe(store).save();
    await server.restart();
    await eventually(async () => expect(await health()).toMatchObject({ ready: true }));
  });
});

describe('a Cluster', () => {
  it('reconnects by itself to a node that hung up, and finds the one that is full', async () => {
    const cluster = await startCluster();
    later(cluster.stop);
    const { choice } = await choose(`redis+cluster://${cluster.hosts}`);
    if (choice.kind === 'failed' || !choice.redis) throw new Error('no Cluster');
    const { store, redis } = choice;
    later(() => store.close());
    let disconnects = 0;
    redis.onDisconnect(() => disconnects++);

    // The same clients come back, so it wasn't the periodic look at the slots that made new ones.
    const nodes = redis.masters;
    await cluster.masters[0].command('CLIENT', 'KILL', 'TYPE', 'normal');
    await eventually(() => expect(disconnects).toBeGreaterThan(0));
    await eventually(() =>
      expect(nodes.map(({ status }) => status)).toEqual(Array(3).fill('ready')),
    );

    for (const master of cluster.masters) {
      await configure(master, 'maxmemory', 1);
      await expect(store.ping()).rejects.toThrow('OOM');
      await configure(master, 'maxmemory', 0);
    }
    await store.ping();
  });
});
