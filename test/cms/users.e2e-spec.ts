import { describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { PASSWORD, ROOT_EMAIL } from '../support/cms-process.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';

const USERS = '/api/admin/users';
const ME = '/api/admin/auth/me';
const person = (email, roles = ['viewer']) => ({ email, password: PASSWORD, roles });

describe.each(inThisRun(ENGINES))('users on %s', (engine) => {
  const suite = useCms(engine);

  it('adds a user, lists them first, and keeps only a hash of the password', async () => {
    const me = await ok(suite.root.get(ME));
    const answer = await suite.root.post(USERS, person('Ada@example.com', ['editor', 'editor']));

    expect(answer.status).toBe(201);
    expect(answer.body).toEqual({
      id: expect.stringMatching(/^[\da-f-]{36}$/),
      email: 'Ada@example.com',
      roles: ['editor'],
      tenant_id: me.tenant_id,
      created_at: expect.stringMatching(/^\d{4}-.*Z$/),
    });
    expect(await ok(suite.root.get(USERS))).toEqual([answer.body, me]);
    const rows = await suite.database.query('select * from users');
    expect(rows[0].password_hash).toMatch(/^scrypt\$/);
    expect(JSON.stringify(rows)).not.toContain(PASSWORD);
  });

  it('refuses an email that is taken in another letter case, in any tenant', async () => {
    await ok(suite.root.post('/api/admin/tenants', { slug: 'other', name: 'Other' }));
    const answer = await suite.root.inTenant('other').post(USERS, person(ROOT_EMAIL.toUpperCase()));
    expect([answer.status, answer.body]).toEqual([
      409,
      { error: 'a user with this email already exists' },
    ]);
  });

  it('names every field that is wrong', async () => {
    const answer = await suite.root.post(USERS, { password: 'short', roles: ['the owner'] });
    expect(answer.status).toBe(422);
    expect(Object.fromEntries(answer.body.errors.map((e) => [e.field, e.code]))).toEqual({
      email: 'required',
      password: 'too_short',
      roles: 'invalid_value',
    });
  });

  it('refuses a role that no rule names', async () => {
    const user = { email: 'owner@example.com', password: 'a-long-password', roles: ['owner'] };
    const { status, body } = await suite.root.post(USERS, user);
    expect([status, body.errors[0].field]).toEqual([422, 'roles']);
  });

  it('keeps an admin from making, demoting or deleting a super admin', async () => {
    const admin = await suite.cms.addUser(suite.root, 'admin');
    const root = await ok(suite.root.get(ME));
    const answers = [
      await admin.post(USERS, person('boss@example.com', ['super_admin'])),
      await admin.put(`${USERS}/${admin.user.id}/roles`, { roles: ['super_admin'] }),
      await admin.put(`${USERS}/${root.id}/roles`, { roles: ['viewer'] }),
      await admin.delete(`${USERS}/${root.id}`),
    ];
    expect(answers.map(({ status }) => status)).toEqual([403, 403, 403, 403]);
  });

  it('applies a changed role and a deletion at once here, and soon on another replica', async () => {
    const admin = await suite.cms.addUser(suite.root, 'admin');
    const elsewhere = admin.on(await suite.replica());
    await ok(admin.get(USERS));
    await ok(elsewhere.get(USERS));

    await ok(suite.root.put(`${USERS}/${admin.user.id}/roles`, { roles: ['viewer'] }));
    expect((await admin.get(USERS)).status).toBe(403);
    await eventually(async () => expect((await elsewhere.get(USERS)).status).toBe(403), 5_000);

    expect((await suite.root.delete(`${USERS}/${admin.user.id}`)).status).toBe(204);
    expect((await admin.get(ME)).status).toBe(401);
    await eventually(async () => expect((await elsewhere.get(ME)).status).toBe(401), 5_000);
  });

  it('answers 404 for an id that is unknown, malformed or in another tenant', async () => {
    const stranger = await ok(suite.root.inTenant('other').post(USERS, person('far@example.com')));
    for (const id of [crypto.randomUUID(), 'nonsense', '%00', stranger.id]) {
      expect((await suite.root.delete(`${USERS}/${id}`)).status).toBe(404);
      expect((await suite.root.put(`${USERS}/${id}/roles`, { roles: ['admin'] })).status).toBe(404);
    }
  });

  it('keeps the last super admin', async () => {
    const { id } = await ok(suite.root.get(ME));
    expect((await suite.root.delete(`${USERS}/${id}`)).status).toBe(409);
    expect((await suite.root.put(`${USERS}/${id}/roles`, { roles: ['admin'] })).status).toBe(409);
    expect((await ok(suite.root.get(ME))).roles).toEqual(['super_admin']);
  });

  it('keeps one of the last two when both step down at once', async () => {
    const second = await suite.cms.addUser(suite.root, 'super_admin');
    const { id } = await ok(suite.root.get(ME));

    const release = await suite.database.blockWrites('audit_log');
    const racing = Promise.all([
      suite.root.delete(`${USERS}/${id}`),
      second.delete(`${USERS}/${second.user.id}`),
    ]);
    await ok(second.get(ME));
    await release();

    expect((await racing).map(({ status }) => status).sort()).toEqual([204, 409]);
    expect(
      await suite.database.query(`select id from users where roles like '%super%'`),
    ).toHaveLength(1);
  });
});
