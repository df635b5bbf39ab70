import { describe, expect, it } from '@jest/globals';
import { ok, type ApiClient } from '../support/api-client.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';

const ACTIVITY = '/api/admin/idempotency-activity';

const define = (admin: ApiClient, key: string, name = 'note') =>
  admin.post(
    '/api/admin/schemas',
    { name, fields: [{ name: 'title', field_type: 'text' }] },
    { key },
  );

async function totals(admin: ApiClient) {
  const { minutes } = await ok(admin.get(ACTIVITY));
  return ['first_runs', 'replays', 'refusals'].map((series) =>
    minutes.reduce((sum: number, minute: any) => sum + minute[series], 0),
  );
}

describe.each(inThisRun(ENGINES))('idempotency activity on %s', (engine) => {
  const suite = useCms(engine);

  async function newTenant(slug: string) {
    const { id } = await ok(suite.root.post('/api/admin/tenants', { slug, name: slug }));
    return Object.assign(suite.root.inTenant(slug), { id });
  }

  it('gives admins the last sixty minutes, oldest first', async () => {
    const { covers, minutes } = await ok(suite.root.get(ACTIVITY));
    const starts = minutes.map(({ minute }: any) => Date.parse(minute));
    expect(covers).toBe('all_instances');
    expect(starts).toEqual(Array.from({ length: 60 }, (_, index) => starts[0] + index * 60_000));
    expect(Math.abs(Date.now() - starts[59])).toBeLessThan(120_000);

    const editor = await suite.cms.addUser(suite.root, 'editor');
    expect((await editor.get(ACTIVITY)).status).toBe(403);
    expect((await suite.cms.anonymous.get(ACTIVITY)).status).toBe(401);
  });

  it('adds up all instances for one tenant, a stopping one too, and purges older counts', async () => {
    const [busy, quiet] = [await newTenant('busy'), await newTenant('quiet')];
    const tooOld = Math.floor(Date.now() / 60_000) - 60;
    await suite.database.query(
      `insert into idempotency_activity values ('${busy.id}', ${tooOld}, 9, 9, 9)`,
    );
    const replica = await suite.replica();
    await define(busy, 'one');
    await define(busy, 'one');
    await define(busy.on(replica), 'two');
    await define(busy.on(replica), 'two');
    await define(busy.on(replica), 'two');
    await define(busy.on(replica), 'two', 'other');
    expect(await replica.kill('SIGTERM')).toBe(0);

    await eventually(async () => expect(await totals(busy)).toEqual([2, 3, 1]));
    expect(await totals(quiet)).toEqual([0, 0, 0]);
    expect(
      await suite.database.query(`select * from idempotency_activity where minute = ${tooOld}`),
    ).toEqual([]);
  });

  it('goes on counting when a counted tenant is deleted', async () => {
    const [gone, staying] = [await newTenant('gone'), await newTenant('staying')];
    await define(gone, 'one');
    await ok(suite.root.delete(`/api/admin/tenants/${gone.id}`));
    await define(staying, 'one');
    await eventually(async () => expect(await totals(staying)).toEqual([1, 0, 0]));
  });

  it('is absent without the idempotency feature', async () => {
    const replica = await suite.replica({ env: { LYEVE_PLUGINS: 'audit' } });
    expect((await suite.root.on(replica).get(ACTIVITY)).status).toBe(404);
  });
});
