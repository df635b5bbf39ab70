import dns from 'node:dns';
import tls from 'node:tls';
import { afterAll, beforeAll, beforeEach, expect, it, jest } from '@jest/globals';
import { StoreProbe } from '../../src/idempotency/testing/store-probe.js';
import { Certificate } from '../support/certificate.js';
import { RedisServer } from '../support/redis-server.js';
import { startCluster } from '../support/redis-topologies.js';
import { eventually } from '../support/waiting.js';
import { choose, cleanUpAfterEach, openRedisStore, trust } from './support.js';

const certificate = new Certificate();
const later = cleanUpAfterEach();
/** The name that each TLS connection of the store asked for, by port. */
let asked: Map<number, Set<string | undefined>>;

beforeAll(() => {
  trust(certificate);
  const { connect } = tls;
  jest.spyOn(tls, 'connect').mockImplementation(((options: any) => {
    // The tests' own connections bring their CA along.
    if (!options.ca) {
      asked.set(options.port, (asked.get(options.port) ?? new Set()).add(options.servername));
    }
    const lookup = (_: string, ...rest: any[]) => (dns.lookup as any)('127.0.0.1', ...rest);
    return connect({ ...options, lookup });
  }) as any);
});
beforeEach(() => void (asked = new Map()));
afterAll(() => certificate.remove());

async function namesAskedOf(url: string, servers: readonly RedisServer[]) {
  asked.clear();
  const store = await openRedisStore(url);
  await new StoreProbe(store).save();
  await store.close();
  return servers.map(({ port }) => [...asked.get(port)!]);
}

it('asks each node of a Cluster for the name that it announces, or the one that is set', async () => {
  const { masters, hosts, stop } = await startCluster({ tls: certificate });
  later(stop);
  const url = `rediss+cluster://${hosts}`;
  const named = masters.map(() => ['redis.test']);

  expect(await namesAskedOf(url, masters)).toEqual(masters.map(() => [undefined]));
  expect(await namesAskedOf(`${url}?tls_servername=redis.test`, masters)).toEqual(named);
  const { choice } = await choose(`${url}?tls_servername=other.test`, { store: 'redis' });
  expect(choice).toEqual({
    kind: 'failed',
    problem: expect.stringMatching(/other\.test.*altnames/),
  });

  for (const master of masters) {
    await master.command('CONFIG', 'SET', 'cluster-announce-hostname', 'redis.test');
    await master.command('CONFIG', 'SET', 'cluster-preferred-endpoint-type', 'hostname');
  }
  await eventually(async () => {
    const slots = await masters[0].command('CLUSTER', 'SLOTS');
    expect(slots.map((range: any) => [range[2][0]])).toEqual(named);
  });
  const seed = `rediss+cluster://redis.test:${masters[0].port}`;
  expect(await eventually(() => namesAskedOf(seed, masters))).toEqual(named);
});

it('asks a Sentinel and its master each for its own name, or for the one that is set', async () => {
  const master = await RedisServer.start({ tls: certificate });
  later(() => master.stop());
  const sentinel = await RedisServer.start({
    tls: certificate,
    args: ['--sentinel'],
    config: [
      'sentinel resolve-hostnames yes',
      'sentinel announce-hostnames yes',
      `sentinel monitor by-address 127.0.0.1 ${master.port} 1`,
      `sentinel monitor by-name localhost ${master.port} 1`,
    ],
  });
  later(() => sentinel.stop());
  const namesFor = (host: string, rest: string) =>
    namesAskedOf(`rediss+sentinel://${host}:${sentinel.port}/${rest}`, [sentinel, master]);

  expect(await namesFor('redis.test', 'by-address')).toEqual([['redis.test'], [undefined]]);
  expect(await namesFor('redis.test', 'by-name')).toEqual([['redis.test'], ['localhost']]);
  expect(await namesFor('127.0.0.1', 'by-address?tls_servername=redis.test')).toEqual([
    ['redis.test'],
    ['redis.test'],
  ]);
});
