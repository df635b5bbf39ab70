import { afterAll, afterEach, beforeAll, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { Certificate } from '../support/certificate.js';
import { CmsProcess, type CmsOptions } from '../support/cms-process.js';
import { freePort } from '../support/network.js';
import { RedisServer } from '../support/redis-server.js';
import { eventually } from '../support/waiting.js';
import { answeredInTime } from './support.js';

const PASSWORD = 'the-redis-password';
const certificate = new Certificate();
const started: { stop(): Promise<void> }[] = [];
let open: RedisServer;
let locked: RedisServer;

beforeAll(async () => {
  [open, locked] = await Promise.all([
    RedisServer.start(),
    RedisServer.start({ password: PASSWORD, tls: certificate }),
  ]);
});
afterEach(async () => {
  open.resume();
  await Promise.all(started.splice(0).map((process) => process.stop()));
});
afterAll(async () => {
  await Promise.all([open.stop(), locked.stop()]);
  certificate.remove();
});

async function boot(options: CmsOptions) {
  const cms = await CmsProcess.start(options);
  started.push(cms);
  return cms;
}

/** What the readiness probe says of the store, which never fails it. */
function readiness(cms: CmsProcess) {
  return answeredInTime(async () => {
    const { status, body } = await cms.anonymous.get(`${cms.apiUrl}/readyz`);
    expect(status).toBe(200);
    return body.details.idempotency;
  });
}

async function expectStore(cms: CmsProcess, backend: string, degraded: boolean, reason: string) {
  const info = { backend, shared: backend === 'redis', degraded, reason };
  expect(await readiness(cms)).toMatchObject({ ...info, ready: !degraded });
  const root = await cms.setUp();
  expect((await ok(root.get('/api/admin/idempotency/stats'))).backend).toEqual(info);

  const lines = cms.logs.filter(({ msg }) => msg?.startsWith('Idempotency store:'));
  expect(lines).toEqual([expect.objectContaining({ msg: expect.stringContaining(reason) })]);
  expect(cms.output).not.toContain(PASSWORD);
  return root;
}

async function expectNoBoot(options: CmsOptions, cause: RegExp) {
  const cms = await CmsProcess.launch(options);
  started.push(cms);
  expect(await cms.exited).toBe(1);
  const lines = cms.output.split('\n').filter((line) => line.includes('REDIS_URL'));
  expect(lines).toEqual([expect.stringMatching(cause)]);
  expect(cms.output).not.toContain(PASSWORD);
}

const remote = (server: RedisServer, REDIS_URL: string, env = {}): CmsOptions => ({
  env: { REDIS_URL, ...env },
  redirects: { 'redis.test:6379': server.port },
});
const TRUSTED = { NODE_EXTRA_CA_CERTS: certificate.file };

it('takes a Redis on the default address when REDIS_URL is unset', async () => {
  const cms = await boot({ redirects: { 'localhost:6379': open.port } });
  await expectStore(cms, 'redis', false, 'Redis answered at localhost:6379');
});

it('takes a remote Redis with a password, under a private CA', async () => {
  const cms = await boot(remote(locked, `rediss://:${PASSWORD}@redis.test`, TRUSTED));
  await expectStore(cms, 'redis', false, 'Redis answered at redis.test:6379');
});

it.each([undefined, 'redis://127.0.0.1:6379/1'])(
  'takes memory, not degraded, with nothing on the default address (%s)',
  async (REDIS_URL) => {
    const cms = await boot({ env: { REDIS_URL } });
    await expectStore(cms, 'memory', false, 'no Redis answered on the default local address');
  },
);

it('is degraded when the default address refuses it', async () => {
  const env = { REDIS_URL: 'redis://localhost:6379/99' };
  const cms = await boot({ env, redirects: { 'localhost:6379': open.port } });
  const reason = 'Redis at localhost:6379 refused the connection: ERR DB index is out of range';
  await expectStore(cms, 'memory', true, reason);
});

it('is degraded with nothing on another local address, until its next start', async () => {
  const port = await freePort();
  const cms = await boot({ env: { REDIS_URL: `redis://127.0.0.1:${port}` } });
  started.push(await RedisServer.start({ port }));
  await expectStore(cms, 'memory', true, `no Redis answered at 127.0.0.1:${port}`);

  await cms.restart();
  expect(await readiness(cms)).toMatchObject({ backend: 'redis', ready: true });
});

it('stays with a Redis that vanishes, and is ready again when it is back', async () => {
  const cms = await boot({ env: { REDIS_URL: open.url } });
  const root = await expectStore(cms, 'redis', false, `Redis answered at 127.0.0.1:${open.port}`);

  await open.kill();
  await eventually(async () => {
    expect(await readiness(cms)).toMatchObject({ backend: 'redis', ready: false });
  });
  expect((await root.get('/api/admin/idempotency/stats')).status).toBe(503);
  await open.restart();
  await eventually(async () => expect(await readiness(cms)).toMatchObject({ ready: true }));
});

it('does not start when a remote Redis has no address or a closed port', async () => {
  const env = { REDIS_URL: `redis://:${PASSWORD}@redis.test` };
  await expectNoBoot({ env }, /no Redis answered at redis\.test:6379.*ENOTFOUND/);
  const redirects = { 'redis.test:6379': await freePort() };
  await expectNoBoot({ env, redirects }, /no Redis answered at redis\.test:6379.*ECONNREFUSED/);
});

it('does not start when a remote Redis is silent', async () => {
  open.pause();
  await expectNoBoot(remote(open, 'redis://redis.test'), /no answer within 5 s/);
});

it('does not start when a remote Redis refuses its password, or is not trusted', async () => {
  await expectNoBoot(remote(locked, `rediss://:${PASSWORD}-not@redis.test`, TRUSTED), /WRONGPASS/);
  await expectNoBoot(remote(locked, `rediss://:${PASSWORD}@redis.test`), /certificate/);
});

it.each(['redis+cluster://a.test:1,b.test:2', 'redis+sentinel://a.test:1,b.test:2/main'])(
  'does not start when no host of %s answers',
  (REDIS_URL) => expectNoBoot({ env: { REDIS_URL } }, /no Redis answered at a\.test:1,b\.test:2/),
);

it('does not start with a URL that is not valid', async () => {
  await expectNoBoot({ env: { REDIS_URL: `http://:${PASSWORD}@redis.test` } }, /redis:\/\//);
});
