import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { PASSWORD, ROOT_EMAIL, type CmsProcess } from '../support/cms-process.js';
import { useCms } from '../support/cms-suite.js';
import { RedisServer } from '../support/redis-server.js';
import { eventually } from '../support/waiting.js';
import { A_POST, BEHIND_A_PROXY, fromNewAddress, POST_TYPE, POSTS, tally } from './support.js';

const ORIGIN = 'https://app.example.com';
const SETUP = '/api/admin/setup';
/** Five requests in 500 s, so that no window ends during a test. */
const LIMIT = { ...BEHIND_A_PROXY, RATE_LIMIT_RPS: '0.01', RATE_LIMIT_BURST: '5' };

describe('the rate limit on two replicas', () => {
  let redis: RedisServer;
  let twin: CmsProcess;
  beforeAll(async () => void (redis = await RedisServer.start()));
  afterAll(() => redis.stop());
  const suite = useCms('sqlite', () => ({
    env: { ...LIMIT, REDIS_URL: redis.url, CORS_ORIGINS: ORIGIN, IDEMPOTENCY_KEYSPACE: 'shop' },
  }));
  beforeAll(async () => {
    twin = await suite.replica();
    await ok(fromNewAddress(suite.root).post('/api/admin/schemas', POST_TYPE));
  });

  const overBoth = (client = fromNewAddress(suite.cms.anonymous)) =>
    tally(20, (index) => client.on(index % 2 ? twin : suite.cms).get(SETUP));
  /** Gives the address whose count was shared. */
  const untilShared = () =>
    eventually(async () => {
      const client = fromNewAddress(suite.cms.anonymous);
      expect(await overBoth(client)).toEqual({ 200: 5, 429: 15 });
      return client.headers['x-forwarded-for'];
    });

  it('counts down, and then refuses in a way that a browser can read', async () => {
    const client = fromNewAddress(suite.root).with({ origin: ORIGIN });
    for (const remaining of ['4', '3', '2', '1', '0']) {
      const { headers } = await client.get(POSTS);
      expect(headers).toMatchObject({ 'ratelimit-limit': '5', 'ratelimit-remaining': remaining });
    }
    const { status, headers, body } = await client.get(SETUP);
    expect(status).toBe(429);
    expect(body).toEqual({ error: `too many requests; try again in ${headers['retry-after']} s` });
    expect(Number(headers['retry-after'])).toBeGreaterThan(400);
    expect(headers['ratelimit-reset']).toBe(headers['retry-after']);
    expect(headers['access-control-allow-origin']).toBe(ORIGIN);
    expect(headers['access-control-expose-headers']).toContain(
      'RateLimit-Limit, RateLimit-Remaining, RateLimit-Reset, Retry-After',
    );
    for (const probe of ['/healthz', '/readyz', '/startup']) await ok(client.get(probe));
  });

  it('refuses before the body is parsed or the key claimed', async () => {
    const spent = fromNewAddress(suite.root);
    await tally(5, () => spent.get(SETUP));
    expect((await spent.post(POSTS, '{not json')).status).toBe(429);
    expect((await spent.post(POSTS, A_POST, { key: 'limited' })).status).toBe(429);

    const retry = await fromNewAddress(suite.root).post(POSTS, A_POST, { key: 'limited' });
    expect([retry.status, retry.headers['idempotency-replayed']]).toEqual([201, 'false']);
    const replay = await fromNewAddress(suite.root).post(POSTS, A_POST, { key: 'limited' });
    expect(replay.headers).toMatchObject({
      'idempotency-replayed': 'true',
      'ratelimit-limit': '5',
    });
  });

  it('shares one count, in keys that expire under the keyspace', async () => {
    const address = await untilShared();
    const names: string[] = await redis.command('KEYS', '*rate*');
    expect(names).toContain(`shop:rate:requests:${address}`);
    for (const name of names) expect(await redis.command('PTTL', name)).toBeGreaterThan(0);
  });

  it('shares failed sign-ins too', async () => {
    const roomy = { env: { RATE_LIMIT_RPS: '0' } };
    const replicas = await Promise.all([suite.replica(roomy), suite.replica(roomy)]);
    await eventually(async () => {
      const client = fromNewAddress(suite.cms.anonymous);
      const body = { email: ROOT_EMAIL, password: `not ${PASSWORD}` };
      const signIn = (index: number) =>
        client.on(replicas[index % 2]!).post('/api/admin/auth/login', body);
      expect(await tally(16, signIn)).toEqual({ 401: 10, 429: 6 });
    });
    expect((await replicas[0].anonymous.get(SETUP)).headers['ratelimit-limit']).toBeUndefined();
  }, 120_000);

  it.each([
    ['frozen', () => redis.pause(), () => redis.resume()],
    ['gone', () => redis.kill(), () => redis.restart()],
  ])('goes on per process while Redis is %s, and shares again after', async (_, fail, mend) => {
    const early = fromNewAddress(suite.cms.anonymous);
    await tally(3, () => early.get(SETUP));
    await fail();
    try {
      expect(await tally(5, () => early.get(SETUP))).toEqual({ 200: 2, 429: 3 });
      expect(await overBoth()).toEqual({ 200: 10, 429: 10 });
      await eventually(() => expect(twin.output).toContain('rate limits count per process'));
    } finally {
      await mend();
    }
    await untilShared();
  });

  it('counts per process, and says so, without the idempotency feature', async () => {
    const cms = await suite.replica({ env: { LYEVE_PLUGINS: 'rate-limit' } });
    const client = fromNewAddress(cms.anonymous);
    expect(await tally(7, () => client.get(SETUP))).toEqual({ 200: 5, 429: 2 });
    expect(cms.output).toContain('which brings the Redis connection');
  });

  it('is absent without its feature', async () => {
    const cms = await suite.replica({ env: { LYEVE_PLUGINS: 'idempotency' } });
    expect(await tally(7, () => cms.anonymous.get(SETUP))).toEqual({ 200: 7 });
    expect(cms.output).toContain('RATE_LIMIT_RPS has no effect');
  });

  it('ignores X-Forwarded-For from a client that is no trusted proxy', async () => {
    const cms = await suite.replica({ env: { TRUSTED_PROXIES: '', IDEMPOTENCY_KEYSPACE: 'own' } });
    const statuses = await tally(7, () => fromNewAddress(cms.anonymous).get(SETUP));
    expect(statuses).toEqual({ 200: 5, 429: 2 });
  });
});
