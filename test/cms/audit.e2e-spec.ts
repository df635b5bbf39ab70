import { describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { ENGINES, useCms } from '../support/cms-suite.js';

const AUDIT = '/api/admin/audit-log';
const TENANTS = '/api/admin/tenants';

describe.each(ENGINES)('the audit log on %s', (engine) => {
  const suite = useCms(engine);

  it('records each change once, newest first, and no replay or refusal', async () => {
    const { root } = suite;
    const me = await ok(root.get('/api/admin/auth/me'));
    const addTenant = () => root.post(TENANTS, { slug: 'acme', name: 'Acme' }, { key: 'a/b' });
    const tenant = await ok(addTenant());
    await ok(addTenant());
    await ok(root.delete('/api/admin/idempotency/a%2Fb'));
    expect((await addTenant()).status).toBe(409);
    const { user } = await suite.cms.addUser(root, 'viewer');
    await ok(root.put(`/api/admin/users/${user.id}/roles`, { roles: ['editor'] }));
    await ok(root.delete(`/api/admin/users/${user.id}`));

    const page = await ok(root.get(AUDIT));
    expect(page.data.map((row) => [row.action, row.resource_id])).toEqual([
      ['user.delete', user.id],
      ['user.update', user.id],
      ['user.create', user.id],
      ['idempotency.delete', 'a/b'],
      ['tenant.create', tenant.id],
      ['setup.complete', me.id],
    ]);
    expect(page).toMatchObject({ total: 6, total_count: 6, limit: 50, offset: 0 });
    expect(page.data[0]).toMatchObject({
      tenant_id: me.tenant_id,
      user_id: me.id,
      resource_type: 'user',
    });
    expect(await ok(root.get(`${AUDIT}?action=user.update`))).toMatchObject({
      data: [page.data[1]],
      total: 1,
    });
    expect((await ok(root.inTenant('acme').get(AUDIT))).data).toEqual([]);
  });

  it('keeps the order of rows that are written within one millisecond', async () => {
    const values = {
      IDEMPOTENCY_LOCK_TTL: '9s',
      IDEMPOTENCY_AUTO_GENERATE: 'no',
      IDEMPOTENCY_DATA_TTL: '1h',
      IDEMPOTENCY_AUTO_METHODS: 'POST',
    };
    await ok(suite.root.put('/api/admin/config', { values }));
    const { data } = await ok(suite.root.get(`${AUDIT}?limit=4`));
    expect(data.map((row) => row.resource_id)).toEqual(Object.keys(values).reverse());
  });

  it('undoes a change that it cannot record', async () => {
    await suite.database.query('alter table audit_log rename to gone');
    expect((await suite.root.post(TENANTS, { slug: 'unseen', name: 'Unseen' })).status).toBe(500);
    expect(await suite.database.query(`select id from tenants where slug = 'unseen'`)).toEqual([]);
  });
});
