import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { CmsProcess } from '../support/cms-process.js';
import { useCms } from '../support/cms-suite.js';
import { RedisServer } from '../support/redis-server.js';
import { cleanUpAfterEach } from './support.js';

const KEYS = '/api/admin/idempotency';
const later = cleanUpAfterEach();

async function expectNoBoot(env: Record<string, string>, cause: RegExp) {
  const cms = await CmsProcess.launch({ env });
  later(() => cms.stop());
  expect(await cms.exited).toBe(1);
  expect(cms.output).toMatch(cause);
}

describe('IDEMPOTENCY_STORE=database', () => {
  const suite = useCms('pgbouncer', { env: { IDEMPOTENCY_STORE: 'database' } });

  it('shares keys between replicas that have no Redis, with each answer stored once', async () => {
    const other = suite.root.on(await suite.replica());
    const add = (client = other) =>
      client.post('/api/admin/tenants', { slug: 'shop', name: 'Shop' }, { key: 'K' });
    const first = await add(suite.root);

    expect(await ok(other.get(`${KEYS}/stats`))).toMatchObject({
      completed: 1,
      backend: { backend: 'database', shared: true },
    });
    expect(await add()).toMatchObject({ status: 201, text: first.text });
    expect(await ok(other.get(`${KEYS}/K`))).toMatchObject({ replay_count: 1 });
    const rows = await suite.database.query('select payload from idempotency_keys');
    expect(rows).toEqual([{ payload: null }]);

    await ok(other.delete(`${KEYS}/K`));
    expect((await add()).body.error).toMatch(/shop|slug/);
  });

  it('does not start on SQLite, and says what to use', () =>
    expectNoBoot({ IDEMPOTENCY_STORE: 'database' }, /needs PostgreSQL.*Use memory/));
});

describe('IDEMPOTENCY_STORE=redis', () => {
  let redis: RedisServer;
  beforeAll(async () => void (redis = await RedisServer.start()));
  afterAll(() => redis.stop());

  it('does not start without one', () =>
    expectNoBoot({ IDEMPOTENCY_STORE: 'redis' }, /REDIS_URL can't be used: no Redis answered/));

  it('answers /readyz while Redis is frozen, whatever the store would wait', async () => {
    const env = {
      IDEMPOTENCY_STORE: 'Redis',
      REDIS_URL: redis.url,
      IDEMPOTENCY_STORE_TIMEOUT: '1h',
    };
    const cms = await CmsProcess.start({ env });
    later(() => cms.stop());
    redis.pause();
    later(() => redis.resume());
    const { details } = await ok(cms.anonymous.get(`${cms.apiUrl}/readyz`));
    expect(details.idempotency).toMatchObject({ ready: false, cause: 'no answer within 750 ms' });
  });
});
