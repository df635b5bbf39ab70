import { describe, expect, it } from '@jest/globals';
import { ok, type ApiClient } from '../support/api-client.js';
import { ENGINES_AND_POOLER, inThisRun, useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';

const TENANTS = '/api/admin/tenants';
const USERS = '/api/admin/users';
const KEYS = '/api/admin/idempotency';
const POOL_SIZE = 4;

describe.each(inThisRun(ENGINES_AND_POOLER))('receipts on %s', (engine) => {
  const suite = useCms(engine, { env: { DATABASE_MAX_CONNECTIONS: String(POOL_SIZE) } });
  const addTenant = (slug: string, client = suite.root) =>
    client.post(TENANTS, { slug, name: slug }, { key: slug });
  const receiptsFor = (key: string) =>
    suite.database.query(`select status from receipts where idempotency_key = '${key}'`);

  it('replays a write and a refusal after a crash has emptied the memory store', async () => {
    const before = [await addTenant('kept'), await addTenant('default')];
    await suite.cms.restart({ IDEMPOTENCY_SECRETS: 'a secret that the operator added later' });
    const after = [await addTenant('kept'), await addTenant('default')];

    expect(before.map(({ status }) => status)).toEqual([201, 409]);
    expect(after.map(({ text, headers }) => [text, headers['idempotency-replayed']])).toEqual(
      before.map(({ text }) => [text, 'true']),
    );
  });

  it('commits nothing of a write whose receipt cannot be inserted', async () => {
    await suite.database.query(
      engine === 'sqlite'
        ? `create trigger picky before insert on receipts when new.idempotency_key = 'unlucky' begin select raise(abort, 'no'); end`
        : `alter table receipts add check (idempotency_key <> 'unlucky')`,
    );
    expect((await addTenant('unlucky')).status).toBeGreaterThanOrEqual(500);
    expect(await suite.database.query(`select id from tenants where slug = 'unlucky'`)).toEqual([]);
  });

  it('serves a keyed burst of ten times the pool', async () => {
    const burst = Array.from({ length: POOL_SIZE * 10 }, (_, n) => addTenant(`burst-${n}`));
    expect(new Set((await Promise.all(burst)).map(({ status }) => status))).toEqual(new Set([201]));
  });

  it('refuses a request that waits too long for a lock, and stores nothing', async () => {
    const release = await suite.database.blockWrites('tenants');
    const [keyed, unkeyed] = await Promise.all([
      addTenant('late'),
      suite.root.post(TENANTS, { slug: 'later', name: 'x' }),
    ]).finally(release);

    expect([keyed.status, keyed.headers['idempotency-error']]).toEqual([409, 'in_progress']);
    expect([unkeyed.status, unkeyed.headers['retry-after']]).toEqual([503, '1']);
    expect((await addTenant('late')).status).toBe(201);
  });

  it("never shows an admin a super admin's answer, not after a demotion or a deletion either", async () => {
    const admin = await suite.cms.addUser(suite.root, 'admin');
    const boss = await suite.cms.addUser(suite.root, 'admin');
    const setRole = (role: string) =>
      ok(suite.root.put(`${USERS}/${boss.user.id}/roles`, { roles: [role] }));
    const bodySeenBy = async (client: ApiClient, key: string) =>
      (await ok(client.get(`${KEYS}/${key}`))).body;

    await boss.post(USERS, {}, { key: 'ordinary' });
    expect(await bodySeenBy(admin, 'ordinary')).toContain('validation failed');

    await setRole('super_admin');
    await ok(addTenant('hidden', boss));
    expect(await bodySeenBy(admin, 'hidden')).toBeNull();
    await setRole('viewer');
    expect(await bodySeenBy(admin, 'hidden')).toBeNull();
    await ok(suite.root.delete(`${USERS}/${boss.user.id}`));
    expect(await bodySeenBy(admin, 'hidden')).toBeNull();
    expect(await bodySeenBy(suite.root, 'hidden')).toContain('hidden');
  });

  it('answers an admin who asks for a key that no database could hold', async () => {
    expect((await suite.root.get(`${KEYS}/a%00b`)).status).toBe(404);
    expect((await suite.root.delete(`${KEYS}/a%00b`)).status).toBeLessThan(500);
  });

  it('purges receipts once they have expired', async () => {
    await ok(addTenant('lasting'));
    await suite.cms.restart({ IDEMPOTENCY_DATA_TTL: '1s' });
    await ok(addTenant('brief'));

    await eventually(async () => expect(await receiptsFor('brief')).toEqual([]));
    expect(await receiptsFor('lasting')).toEqual([{ status: 201 }]);
  });
});
