import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { v7 } from 'uuid';
import { onceward } from '../ops/support.js';
import { ok } from '../support/api-client.js';
import { ROOT_EMAIL } from '../support/cms-process.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';

const AUDIT = '/api/admin/audit-log';
const TENANTS = '/api/admin/tenants';

describe.each(inThisRun(ENGINES))('the audit log on %s', (engine) => {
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

  it('keeps the names and changes of the time', async () => {
    const { data } = await ok(suite.root.get(AUDIT));
    expect(data.filter((row) => row.actor !== ROOT_EMAIL)).toEqual([]);
    expect(data.find((row) => row.action === 'user.update')).toMatchObject({
      resource_name: expect.stringMatching(/^viewer-.*@example.com$/),
      changes: { roles: { from: ['viewer'], to: ['editor'] } },
    });
    expect(data.find((row) => row.resource_name === 'IDEMPOTENCY_DATA_TTL').changes).toEqual({
      value: { from: '24h', to: '1h' },
    });
    const key = await ok(
      suite.root.post('/api/admin/api-keys', { name: 'Shop', roles: ['viewer'] }),
    );
    expect((await suite.root.get(AUDIT)).text).not.toContain(key.raw_key);
  });

  it("records changes to the install in the super admin's own tenant", async () => {
    const visitor = suite.root.inTenant('acme');
    const { id } = await ok(visitor.post(TENANTS, { slug: 'rival', name: 'Rival' }));
    await ok(visitor.put(`${TENANTS}/${id}`, { name: 'Rival', enabled: false }));
    await ok(visitor.delete(`${TENANTS}/${id}`));
    await ok(visitor.put('/api/admin/config', { values: { IDEMPOTENCY_LOCK_TTL: '' } }));
    expect((await ok(visitor.get(AUDIT))).total).toBe(0);
    const { data } = await ok(suite.root.get(`${AUDIT}?limit=4`));
    expect(data.map((row) => row.resource_name)).toEqual([
      'IDEMPOTENCY_LOCK_TTL',
      'Rival',
      'Rival',
      'Rival',
    ]);
    expect(data[2].changes).toEqual({ enabled: { from: true, to: false } });
  });

  it("hides changes to the install from a tenant's own admins, under every filter", async () => {
    const admin = await suite.cms.addUser(suite.root, 'admin');
    const { data: all } = await ok(suite.root.get(AUDIT));
    const hidden = all.filter((row) => /^(tenant|config)$/.test(row.resource_type));
    const [setting, tenant] = ['config', 'tenant'].map((type) =>
      hidden.find((row) => row.resource_type === type),
    );
    const data = all.filter((row) => !hidden.includes(row));
    for (const query of ['', `user_id=${tenant.user_id}`, 'from=2020-01-01']) {
      expect(await ok(admin.get(`${AUDIT}?${query}`))).toMatchObject({ data, total: data.length });
    }
    for (const { action, resource_id } of [setting, tenant]) {
      for (const query of [`action=${action}`, `resource_id=${resource_id}`]) {
        expect(await ok(admin.get(`${AUDIT}?${query}`))).toMatchObject({ data: [], total: 0 });
      }
    }
  });

  it.each(['   ', '\t\u200b'])('never has to show the name %j, which is refused', async (name) => {
    const others = { [TENANTS]: { slug: 'blank' }, '/api/admin/api-keys': { roles: ['viewer'] } };
    for (const [path, rest] of Object.entries(others)) {
      const { body } = await suite.root.post(path, { name, ...rest });
      expect(body.errors).toMatchObject([{ message: 'name must not be only spaces' }]);
    }
  });

  it('gives the rows and the count that each filter selects, before and after counts are saved', async () => {
    const tenant = await ok(suite.root.post(TENANTS, { slug: 'busy', name: 'Busy' }));
    const admin = suite.root.inTenant('busy');
    const actions = ['entry.create', 'entry.delete', 'entry_x.create', 'user.create'];
    const [users, resources] = [
      [v7(), v7(), v7()],
      [v7(), 'post'],
    ];
    const times = Array.from({ length: 600 }, (_, n) => Date.now() - n * n * 1000);
    const rows = times.map((msecs, n) => ({
      id: v7({ msecs }),
      user_id: users[n % 3]!,
      action: actions[n % 4]!,
      resource_id: resources[n % 5 === 0 ? 0 : 1]!,
      created_at: new Date(msecs).toISOString(),
    }));
    const values = rows.map((row) => `('${tenant.id}', 'x', '${Object.values(row).join("', '")}')`);
    await suite.database.query(
      `insert into audit_log (tenant_id, resource_type, ${Object.keys(rows[0]!).join()})
       values ${values.join()} returning id`,
    );

    const bounds = [
      rows[20]!.created_at,
      rows[400]!.created_at,
      rows[500]!.created_at.slice(0, 10),
    ];
    const some = (...choices: string[]) => fc.constantFrom('', ...choices);
    const filters = fc.record({
      action: some('entry', 'entry.create', 'user', 'ent'),
      user_id: some(users[0]!),
      resource_id: some(resources[0]!),
      from: some(...bounds.slice(1)),
      to: some(...bounds.slice(0, 2)),
      offset: fc.constantFrom('0', '7'),
    });
    const property = fc.asyncProperty(filters, async (filter) => {
      const { action, user_id, resource_id, from, to, offset } = filter;
      const chosen = rows.filter(
        (row) =>
          (!action || row.action === action || row.action.split('.')[0] === action) &&
          (!user_id || row.user_id === user_id) &&
          (!resource_id || row.resource_id === resource_id) &&
          row.created_at >= from &&
          (!to || row.created_at <= to),
      );
      const page = await ok(admin.get(`${AUDIT}?limit=9&${new URLSearchParams({ ...filter })}`));
      expect(page).toMatchObject({
        total: chosen.length,
        data: chosen.slice(+offset, +offset + 9),
      });
    });
    await fc.assert(property, { seed: 1, numRuns: 80 });
    await eventually(async () =>
      expect(await suite.database.query('select action from audit_counts')).toHaveLength(12),
    );

    const totalOf = async (query: string) => (await ok(admin.get(`${AUDIT}?${query}`))).total;
    const day = bounds[2]!;
    expect(await totalOf('')).toBe(600);
    expect(await totalOf(`action=+Entry.*&user_id=${users[0]!.toUpperCase()}`)).toBe(100);
    expect(await totalOf(`resource_id=${resources[0]!.toUpperCase()}`)).toBe(120);
    expect(await totalOf(`from=${day}&to=${day}`)).toBe(
      rows.filter((row) => row.created_at.startsWith(day)).length,
    );
    expect(await totalOf('from=2020-01-31+09:30+0200')).toBe(600);
    expect((await admin.get(`${AUDIT}?from=2020-01-31T09:30`)).body.error).toMatch(/no time zone/);
    expect((await admin.get(`${AUDIT}?from=2020-02-01&to=2020-01-31`)).status).toBe(422);

    const cwd = suite.cms.folder;
    writeFileSync(join(cwd, '.env'), `DATABASE_URL="${suite.database.url}"`);
    const kept = rows.filter((row) => row.created_at >= day).length;
    expect(await onceward(['prune-audit', '1/2/2020'], { cwd })).toMatchObject({ code: 1 });
    expect(await onceward(['prune-audit', day], { cwd })).toMatchObject({
      code: 0,
      stdout: `Rows removed from the audit log: ${600 - kept}.\n`,
    });
    expect([kept < 600, await totalOf('')]).toEqual([true, kept]);
  });

  it('lists everyone who has made a change, also once they are deleted', async () => {
    const admin = await suite.cms.addUser(suite.root, 'admin');
    await ok(admin.post('/api/admin/api-keys', { name: 'Theirs', roles: ['viewer'] }));
    await ok(suite.root.delete(`/api/admin/users/${admin.user.id}`));
    const actors = await ok(suite.root.get(`${AUDIT}/actors`));
    expect(actors).toContainEqual({ user_id: admin.user.id, actor: admin.user.email });
    expect(actors.filter(({ actor }) => actor === ROOT_EMAIL)).toHaveLength(1);
  });

  it('undoes a change that it cannot record', async () => {
    await suite.database.query('alter table audit_log rename to gone');
    expect((await suite.root.post(TENANTS, { slug: 'unseen', name: 'Unseen' })).status).toBe(500);
    expect(await suite.database.query(`select id from tenants where slug = 'unseen'`)).toEqual([]);
  });
});
