import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { StoreProbe } from '../../src/idempotency/testing/store-probe.js';
import { Certificate } from '../support/certificate.js';
import { freePort } from '../support/network.js';
import { RedisServer } from '../support/redis-server.js';
import { eventually } from '../support/waiting.js';
import { ACL_RULES, choose, trust } from './support.js';

// The default address and remote names are tested in boot.e2e-spec.ts, where they can be redirected.

const certificate = new Certificate();
let server: RedisServer;
let secure: RedisServer;
let address: string;

beforeAll(async () => {
  server = await RedisServer.start({ password: 'p@ss/word', args: ['--unixsocket', 'r.sock'] });
  secure = await RedisServer.start({ tls: certificate });
  address = `127.0.0.1:${server.port}`;
  const addUser = (rules: string) => server.command('ACL', 'SETUSER', ...rules.split(' '));
  await addUser(`app on >app-secret ${ACL_RULES}`);
  await addUser(`stranger on >app-secret ${ACL_RULES.replace('idem', 'other')}`);
});
afterAll(async () => {
  await Promise.all([server.stop(), secure.stop()]);
  certificate.remove();
});

/** Checks that the chosen store works, closes it, and gives what is known of it. */
async function tryOut(url: string) {
  const { choice, logs, warnings } = await choose(url);
  if (choice.kind === 'failed') throw new Error(choice.problem);
  const probe = new StoreProbe(choice.store);
  await probe.save();
  expect(await probe.page()).toEqual([['user/key'], 1]);
  await choice.store.deleteTenant(probe.tenantId);
  await choice.store.close();
  expect(choice.redis !== undefined).toBe(choice.store.info.shared);
  return { info: choice.store.info, logs, warnings };
}

async function expectDegraded(url: string, reason: string | RegExp) {
  const { info, logs, warnings } = await tryOut(url);
  expect(info).toMatchObject({ backend: 'memory', shared: false, degraded: true });
  expect(info.reason).toMatch(reason);
  expect([logs, warnings]).toEqual([[], [`Idempotency store: memory, degraded (${info.reason})`]]);
  return info.reason;
}

describe('a Redis that answers', () => {
  it('is chosen, in one line of the log', async () => {
    const reason = `Redis answered at ${address}`;
    expect(await tryOut(server.url)).toEqual({
      info: { backend: 'redis', shared: true, degraded: false, reason },
      logs: [`Idempotency store: redis (${reason})`],
      warnings: [],
    });
  });

  it('is reached as an ACL user', async () => {
    expect((await tryOut(`redis://app:app-secret@${address}/1`)).info.backend).toBe('redis');
  });

  it('is reached through a Unix socket', async () => {
    const path = join(server.folder, 'r.sock');
    const { info } = await tryOut(`unix://:p%40ss%2Fword@${path}?db=3`);
    expect(info.reason).toBe(`Redis answered at ${path}`);
  });

  it('is reached over TLS, but only with a certificate that is trusted', async () => {
    await expectDegraded(secure.url, /refused.*self.signed certificate/);
    const trusted = trust(certificate);
    expect((await tryOut(secure.url)).info.backend).toBe('redis');
    trusted.mockRestore();
  });

  it('earns a warning if it may evict keys', async () => {
    await server.command('CONFIG', 'SET', 'maxmemory-policy', 'volatile-lru');
    const { warnings } = await tryOut(server.url);
    await server.command('CONFIG', 'SET', 'maxmemory-policy', 'noeviction');
    expect(warnings).toEqual([expect.stringMatching(/maxmemory-policy volatile-lru.*noeviction/)]);
  });
});

describe('a local address', () => {
  it.each(['redis://127.0.0.1:%', 'redis+cluster://127.0.0.1:%', 'redis+sentinel://127.0.0.1:%/m'])(
    'with nothing there gives a degraded memory store: %s',
    async (url) => {
      const port = String(await freePort());
      const reason = await expectDegraded(url.replace('%', port), 'no Redis');
      expect(reason).toBe(`no Redis answered at 127.0.0.1:${port}`);
    },
  );

  it('that is a missing socket gives a degraded memory store', async () => {
    const path = join(server.folder, 'missing.sock');
    await expectDegraded(`unix://${path}`, `no Redis answered at ${path}`);
  });

  it('that stays silent gives a degraded memory store', async () => {
    server.pause();
    await expectDegraded(server.url, `no Redis answered at ${address}`).finally(() =>
      server.resume(),
    );
  });

  it.each([
    ['', '0', 'NOAUTH'],
    [':hunter2@', '0', 'WRONGPASS'],
    ['app:app-secret@', '99', 'DB index is out of range'],
    ['stranger:app-secret@', '0', 'NOPERM'],
  ])('that refuses %s on database %s is named, and left', async (credentials, db, refusal) => {
    const reason = await expectDegraded(`redis://${credentials}${address}/${db}`, refusal);
    expect(reason).toContain(`Redis at ${address} refused`);
    expect(reason).not.toMatch(/hunter2|app-secret/);
    await eventually(async () => {
      expect(await server.command('INFO', 'clients')).toContain('connected_clients:1\r');
    });
  });

  it('that is a read-only replica is refused', async () => {
    await server.command('REPLICAOF', '127.0.0.1', secure.port);
    await expectDegraded(server.url, 'READONLY');
    await server.command('REPLICAOF', 'NO', 'ONE');
  });
});

describe('a store that is asked for by name', () => {
  it('is memory, whatever Redis there is', async () => {
    const { choice, logs } = await choose(server.url, { store: 'memory' });
    expect(choice).toMatchObject({ store: { info: { backend: 'memory', degraded: false } } });
    expect(logs).toEqual(['Idempotency store: memory (the memory store was asked for)']);
  });

  it('is Redis or none, even at a local address', async () => {
    const { choice } = await choose(`redis://127.0.0.1:${await freePort()}`, { store: 'redis' });
    const problem = expect.stringMatching(/^REDIS_URL can't be used: no Redis.*ECONNREFUSED/);
    expect(choice).toEqual({ kind: 'failed', problem });
  });

  it('is not the database without a ledger that offers one', async () => {
    const problemWith = async (ledger: any) => {
      const { choice } = await choose('', { store: 'database', ledger });
      return choice.kind === 'failed' && choice.problem;
    };
    expect(await problemWith(undefined)).toMatch(/^IDEMPOTENCY_STORE=database.*no ledger/);
    expect(await problemWith({})).toMatch(/PostgreSQL, and this ledger offers none/);
  });
});

it('fails on a URL that is not valid, in one line without its password', async () => {
  const { choice, logs } = await choose('redis://:hunter2@127.0.0.1:port');
  expect(choice).toEqual({
    kind: 'failed',
    problem: 'REDIS_URL is not valid: a host must read like redis.example.com:6379 or [::1]:6379',
  });
  expect(logs).toEqual([]);
});
