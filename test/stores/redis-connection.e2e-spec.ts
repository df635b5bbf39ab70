import { inspect } from 'node:util';
import { afterAll, afterEach, beforeAll, beforeEach, expect, it } from '@jest/globals';
import { OWNER, StoreProbe } from '../../src/idempotency/testing/store-probe.js';
import { RedisServer } from '../support/redis-server.js';
import { untilReplicating } from '../support/redis-topologies.js';
import { TcpProxy } from '../support/tcp-proxy.js';
import { eventually } from '../support/waiting.js';
import { openRedisStore } from './support.js';

let server: RedisServer;
let proxy: TcpProxy;
let probe: StoreProbe;
let writes: string[];

beforeAll(async () => {
  server = await RedisServer.start({ args: ['--repl-diskless-sync-delay', '0'] });
});
afterAll(() => server.stop());
beforeEach(async () => {
  proxy = await TcpProxy.start(server.port);
  const url = `redis://127.0.0.1:${proxy.port}/2`;
  probe = new StoreProbe(await openRedisStore(url, { storeTimeoutMs: 2000 }));
  writes = [];
  proxy.onRequest = (chunk) => writes.push(chunk.toString('latin1'));
});
afterEach(async () => {
  server.resume();
  await probe.store.close();
  await proxy.stop();
});

const commandsSent = () => writes.join('').match(/(?<=\*\d+\r\n\$\d+\r\n)\w+/g);
const untilBack = () => eventually(() => probe.store.ping());

it('sends one command for each claim, save and replay, with the source only at first', async () => {
  await server.command('SCRIPT', 'FLUSH');
  await probe.save(probe.key('first'));
  await probe.save();
  await probe.claim();
  expect(commandsSent()).toEqual(['eval', 'eval', 'evalsha', 'evalsha', 'evalsha']);
});

it('sends the calls of one turn together, and in their order', async () => {
  const calls = [probe.claim(), probe.store.release(probe.id, OWNER), probe.claim()];
  expect(await Promise.all(calls)).toEqual([{ kind: 'won' }, true, { kind: 'won' }]);
  expect(writes).toHaveLength(1);
});

it('goes on when Redis drops its scripts', async () => {
  await probe.save();
  await server.command('SCRIPT', 'FLUSH');
  expect(await probe.claim()).toMatchObject({ kind: 'finished' });
});

it('times out on a frozen Redis, and a release behind the claim frees the key', async () => {
  // Redis has the release's script, and not the claim's.
  await server.command('SCRIPT', 'FLUSH');
  await probe.store.release(probe.id, OWNER);
  server.pause();
  await expect(probe.claim()).rejects.toThrow('timed out');
  await expect(probe.store.release(probe.id, OWNER)).rejects.toThrow('timed out');
  server.resume();
  expect(await probe.claim({ owner: 'retry' })).toEqual({ kind: 'won' });
});

it('queues nothing while Redis is down, and serves again when it is back', async () => {
  await probe.save(probe.key('before'));
  await server.kill();
  await expect(probe.claim()).rejects.toThrow();
  await expect(probe.claim()).rejects.toThrow();
  await expect(probe.store.ping()).rejects.toThrow();

  await server.restart();
  await untilBack();
  expect(await probe.claim({ owner: 'retry' })).toEqual({ kind: 'won' });
  expect(await server.command('INFO', 'keyspace')).toMatch(/^# Keyspace\s+db2:\S+\s*$/);
});

it('does not resend a claim that was lost with its connection', async () => {
  proxy.onRequest = () => {
    proxy.dropRequests = true;
    proxy.cut();
  };
  await expect(probe.claim()).rejects.toThrow();
  proxy.onRequest = undefined;
  proxy.dropRequests = false;

  await untilBack();
  expect(await probe.store.peek(probe.id)).toBeUndefined();
});

it('leaves a server that has become a read-only replica', async () => {
  const successor = await RedisServer.start({ args: ['--repl-diskless-sync-delay', '0'] });
  try {
    await server.command('REPLICAOF', '127.0.0.1', successor.port);
    await untilReplicating(server);
    proxy.targetPort = successor.port;

    await expect(probe.claim()).rejects.toThrow('READONLY');
    await untilBack();
    expect(await probe.claim()).toEqual({ kind: 'won' });
  } finally {
    await server.command('REPLICAOF', 'NO', 'ONE');
    await successor.stop();
  }
});

it('keeps keys and answers out of its errors', async () => {
  await server.command('ACL', 'SETUSER', 'default', '-eval');
  const error = await probe.finish({ id: probe.key('private') }).catch((error: unknown) => error);
  await server.command('ACL', 'SETUSER', 'default', '+eval');
  expect(inspect(error, { depth: 5 })).toContain('NOPERM');
  expect(inspect(error, { depth: 5 })).not.toContain('private');
});
