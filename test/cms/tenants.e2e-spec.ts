import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { PASSWORD } from '../support/cms-process.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { RedisServer } from '../support/redis-server.js';

const TENANTS = '/api/admin/tenants';
const USERS = '/api/admin/users';

let redis: RedisServer;
beforeAll(async () => {
  redis = await RedisServer.start();
}, 300_000);
afterAll(() => redis.stop());

describe.each(inThisRun(ENGINES))('tenants on %s', (engine) => {
  const suite = useCms(engine, () => ({ env: { REDIS_URL: redis.url } }));
  const create = (slug: string) => ok(suite.root.post(TENANTS, { slug, name: slug }));

  it('pages them newest first', async () => {
    const [first, second] = [await create('first'), await create('second')];
    expect(first).toEqual({
      id: expect.any(String),
      slug: 'first',
      name: 'first',
      enabled: true,
      created_at: expect.any(String),
      updated_at: first.created_at,
    });
    expect(await ok(suite.root.get(`${TENANTS}?limit=2`))).toEqual({
      data: [second, first],
      total_count: 3,
      limit: 2,
      offset: 0,
    });
    expect(await ok(suite.root.get(`${TENANTS}?limit=${'9'.repeat(400)}&offset=2`))).toMatchObject({
      data: [{ slug: 'default' }],
      limit: 500,
    });
    expect((await ok(suite.root.get(`${TENANTS}?offset=${'9'.repeat(40)}`))).data).toEqual([]);
  });

  it.each(['limit=0', 'limit=-1', 'limit=1.5', 'limit=abc', 'limit=1&limit=2', 'offset=%00'])(
    'refuses ?%s',
    async (query) => {
      const { status, body } = await suite.root.get(`${TENANTS}?${query}`);
      expect([status, body.errors[0].field]).toEqual([422, query.split('=')[0]]);
    },
  );

  it('refuses a slug that is taken, malformed or could be read as an id', async () => {
    const statusOf = async (slug) => (await suite.root.post(TENANTS, { slug, name: 'x' })).status;
    expect(await statusOf('default')).toBe(409);
    for (const slug of ['', 'Has Space', 7, crypto.randomUUID()])
      expect(await statusOf(slug)).toBe(422);
  });

  it('lets only a super admin act in another tenant, by slug or id', async () => {
    const acme = await create('acme');
    const admin = await suite.cms.addUser(suite.root.inTenant('acme'), 'admin');

    for (const client of [
      suite.root.inTenant(acme.id),
      admin,
      admin.inTenant('acme'),
      admin.inTenant(acme.id),
    ]) {
      expect(await ok(client.get(USERS))).toEqual([admin.user]);
    }
    expect((await admin.inTenant('default').get(USERS)).status).toBe(403);
    expect((await admin.inTenant('unknown').get(USERS)).status).toBe(403);
    expect((await admin.get(TENANTS)).status).toBe(403);
    expect((await suite.root.inTenant('unknown').get(USERS)).status).toBe(404);
  });

  it('shuts everyone out of a disabled tenant, until it is enabled again', async () => {
    const { id } = await create('paused');
    const admin = await suite.cms.addUser(suite.root.inTenant('paused'), 'admin');
    const refresh = () =>
      suite.cms.anonymous.post('/api/admin/auth/refresh', { refresh_token: admin.refreshToken });

    expect(await ok(suite.root.put(`${TENANTS}/${id}`, { enabled: false }))).toMatchObject({
      name: 'paused',
      enabled: false,
    });
    const answers = [
      await admin.get(USERS),
      await suite.root.inTenant('paused').get(USERS),
      await suite.cms.anonymous.post('/api/admin/auth/login', {
        email: admin.user.email,
        password: PASSWORD,
      }),
      await refresh(),
    ];
    expect(answers.map(({ status }) => status)).toEqual([403, 403, 403, 403]);

    expect(await ok(suite.root.put(`${TENANTS}/${id}`, { name: 'Back' }))).toMatchObject({
      name: 'Back',
      enabled: false,
    });
    expect((await suite.root.put(`${TENANTS}/${id}`, { enabled: null })).status).toBe(422);
    const enable = () => ok(suite.root.put(`${TENANTS}/${id}`, { enabled: true }));
    expect(await enable()).toEqual(await enable());
    await ok(admin.get(USERS));
    await ok(refresh());
  });

  it('neither disables nor deletes the tenant of the last super admin', async () => {
    const { tenant_id } = await ok(suite.root.get('/api/admin/auth/me'));
    expect((await suite.root.put(`${TENANTS}/${tenant_id}`, { enabled: false })).status).toBe(409);
    expect((await suite.root.delete(`${TENANTS}/${tenant_id}`)).status).toBe(409);
    expect((await ok(suite.root.get(`${TENANTS}/${tenant_id}`))).enabled).toBe(true);
  });

  it('deletes a tenant with its rows, receipts and keys, and nothing of another', async () => {
    const { id } = await create('doomed');
    const admin = await suite.cms.addUser(suite.root.inTenant('doomed'), 'admin');
    const addKey = (client) =>
      client.post('/api/admin/api-keys', { name: 'CI', roles: ['viewer'] }, { key: 'k' });
    await ok(addKey(admin));
    await ok(addKey(suite.root));
    const traces = async () => [
      ...(await Promise.all(
        ['users', 'api_keys', 'audit_log', 'receipts'].map(
          async (table) =>
            (await suite.database.query(`select 1 from ${table} where tenant_id = '${id}'`))
              .length > 0,
        ),
      )),
      (await redis.command('KEYS', `*${id}*`)).length > 0,
    ];
    expect(await traces()).toEqual([true, true, true, true, true]);

    expect((await suite.root.inTenant('doomed').delete(`${TENANTS}/${id}`)).status).toBe(204);

    expect(await traces()).toEqual([false, false, false, false, false]);
    expect((await admin.get(USERS)).status).toBe(401);
    expect((await suite.root.delete(`${TENANTS}/${id}`)).status).toBe(404);
    expect((await addKey(suite.root)).headers['idempotency-replayed']).toBe('true');
    const audited = await ok(suite.root.get('/api/admin/audit-log?action=tenant.delete'));
    expect(audited.data).toMatchObject([{ resource_id: id }]);
  });

  it.each([undefined, 'k'])(
    'records that a super admin deleted their own (key: %s)',
    async (key) => {
      const { id } = await create(`own-${key}`);
      const leaver = await suite.cms.addUser(suite.root.inTenant(id), 'super_admin');
      const me = await ok(leaver.get('/api/admin/auth/me'));

      expect((await leaver.delete(`${TENANTS}/${id}`, { key })).status).toBe(204);

      const audited = await ok(suite.root.get('/api/admin/audit-log?action=tenant.delete'));
      expect(audited.data[0]).toMatchObject({ resource_id: id, user_id: me.id });
    },
  );
});
