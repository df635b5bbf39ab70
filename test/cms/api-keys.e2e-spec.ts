import { beforeAll, describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';

const KEYS = '/api/admin/api-keys';
const POSTS = '/api/v1/content/post';

describe.each(inThisRun(ENGINES))('API keys on %s', (engine) => {
  const suite = useCms(engine);

  async function newKey(wanted = {}) {
    const key = await ok(suite.root.post(KEYS, { name: 'CI', roles: ['editor'], ...wanted }));
    return { id: key.id, client: suite.cms.anonymous.with({ 'x-api-key': key.raw_key }) };
  }

  beforeAll(async () => {
    for (const name of ['post', 'page']) {
      await ok(
        suite.root.post('/api/admin/schemas', {
          name,
          fields: [{ name: 'title', field_type: 'text' }],
        }),
      );
    }
  });

  it('shows the raw key to its maker and their retry, and keeps it nowhere in the clear', async () => {
    const create = () => ok(suite.root.post(KEYS, { name: 'CI', roles: ['viewer'] }, { key: 'k' }));
    const { raw_key, ...listed } = await create();

    expect((await create()).raw_key).toBe(raw_key);
    expect((await ok(suite.root.get(KEYS))).data).toEqual([listed]);
    expect(await ok(suite.root.get('/api/admin/idempotency/k'))).toMatchObject({
      body: null,
      withheld: true,
    });
    const [receipt] = await suite.database.query('select payload from receipts');
    expect(Buffer.from(receipt.payload).includes(raw_key)).toBe(false);
    expect(JSON.stringify(await suite.database.query('select * from api_keys'))).not.toContain(
      raw_key,
    );
  });

  it('makes each key a caller of its own', async () => {
    const keys = [await newKey(), await newKey()];
    for (const { client } of keys) {
      const answer = await client.post(POSTS, { data: { title: 'Mine' } }, { key: 'same' });
      expect([answer.status, answer.headers['idempotency-replayed']]).toEqual([201, 'false']);
    }
    const { data } = await ok(suite.root.get('/api/admin/audit-log?action=entry.create'));
    expect(data.map(({ user_id }) => user_id)).toEqual([keys[1].id, keys[0].id]);
  });

  it('holds a key to its role, its content types, its tenant and the Content API', async () => {
    await ok(suite.root.post('/api/admin/tenants', { slug: 'other', name: 'Other' }));
    const { client } = await newKey({ roles: ['viewer'], schemas: ['post'] });

    await ok(client.get(POSTS));
    expect((await client.post(POSTS, { data: {} })).status).toBe(403);
    expect((await client.get('/api/v1/content/page')).status).toBe(403);
    expect((await client.inTenant('other').get(POSTS)).status).toBe(403);
    expect((await client.get('/api/admin/schemas')).status).toBe(401);
  });

  it('stops a key that is revoked, deleted or expired', async () => {
    const [revoked, deleted, expired] = [
      await newKey(),
      await newKey(),
      await newKey({ expires_at: '2999-01-01T02:00:00+02:00' }),
    ];
    for (const { client } of [revoked, deleted, expired]) await ok(client.get(POSTS));

    expect((await suite.root.post(`${KEYS}/${revoked.id}/revoke`)).status).toBe(204);
    expect((await suite.root.post(`${KEYS}/${revoked.id}/revoke`)).status).toBe(204);
    expect((await suite.root.delete(`${KEYS}/${deleted.id}`)).status).toBe(204);
    expect((await revoked.client.get(POSTS)).status).toBe(401);
    expect((await deleted.client.get(POSTS)).status).toBe(401);
    expect((await ok(suite.root.get(`${KEYS}?limit=2`))).data).toMatchObject([
      { id: expired.id, expires_at: '2999-01-01T00:00:00.000Z', revoked_at: null },
      { id: revoked.id, revoked_at: expect.any(String) },
    ]);

    await suite.database.query(`update api_keys set expires_at = '2001-01-01T00:00:00.000Z'`);
    await eventually(async () =>
      expect((await expired.client.get(POSTS)).body).toEqual({ error: 'the API key has expired' }),
    );
  });

  it("hides a key from another tenant's admins", async () => {
    const { id } = await newKey();
    const stranger = suite.root.inTenant('other');
    expect((await ok(stranger.get(KEYS))).data).toEqual([]);
    expect((await stranger.post(`${KEYS}/${id}/revoke`)).status).toBe(404);
    expect((await stranger.delete(`${KEYS}/${id}`)).status).toBe(404);
  });

  it.each([
    { roles: ['super_admin'] },
    { roles: [] },
    { schemas: ['no spaces'] },
    { schemas: 'post' },
    { expires_at: '2001-01-01T00:00:00Z' },
    { expires_at: '2999-02-30T00:00:00Z' },
    { expires_at: '2999-01-01' },
  ])('refuses %j', async (wrong) => {
    const { status, body } = await suite.root.post(KEYS, {
      name: 'CI',
      roles: ['viewer'],
      ...wrong,
    });
    expect([status, body.errors.map(({ field }) => field)]).toEqual([422, Object.keys(wrong)]);
  });
});
