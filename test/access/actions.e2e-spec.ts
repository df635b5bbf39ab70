import { beforeAll, describe, expect, it } from '@jest/globals';
import { expectRefused } from '../content/support.js';
import { ok } from '../support/api-client.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { ROUTES } from '../support/routes/route-table.js';
import { prepare, send, type Call } from '../support/routes/route.js';
import { Tenant } from '../support/routes/tenant.js';

const ACTIONS = ['read', 'create', 'update', 'delete', 'history'];
const KEYS = '/api/admin/api-keys';

/** The first that fits a route is what it needs. */
const NEEDS: [RegExp, string[]][] = [
  [/\/restore$/, ['history', 'update']],
  [/\/revisions(\/:rid)?$/, ['history']],
  [/^DELETE .*\/(draft|schedule)$/, ['update']],
  [/^GET |\/preview$/, ['read']],
  [/^POST /, ['create']],
  [/^(PUT|PATCH) /, ['update']],
  [/^DELETE /, ['delete']],
];

function needsOf(name: string, { body }: Call): string[] {
  const operations = (body as { operations?: { op: string }[] } | undefined)?.operations;
  if (!operations) return NEEDS.find(([routes]) => routes.test(name))![1];
  return [...new Set(operations.map(({ op }) => (op === 'increment' ? 'update' : op)))];
}

describe.each(inThisRun(ENGINES))("an API key's actions on %s", (engine) => {
  const suite = useCms(engine);
  let tenant: Tenant;
  beforeAll(async () => void (tenant = await Tenant.create(suite, 'own')));

  const create = (more: object) => tenant.root.post(KEYS, { name: 'a', roles: ['admin'], ...more });
  const keyWith = async (more: object) =>
    tenant.anonymous.with({ 'x-api-key': (await ok(create(more))).raw_key });

  // An import needs the action of each row, which the tests of spreadsheets try.
  const routes = ROUTES.filter(
    ({ name, access }) =>
      / \/api\/v1\//.test(name) && access !== 'public' && !name.includes('/import'),
  );
  it.each(routes)('$name needs its own, and no others', async (route) => {
    const call = await prepare(route, tenant);
    const needs = needsOf(route.name, call);
    for (const lacking of needs) {
      const key = await keyWith({ actions: ACTIONS.filter((action) => action !== lacking) });
      const { status, body } = await send(key, route, call);
      expect([status, body?.error]).toEqual([403, expect.stringContaining(`action ${lacking}`)]);
    }
    expect((await send(await keyWith({ actions: needs }), route, call)).status).toBe(route.status);
  });

  it('never go beyond its role', async () => {
    const key = await keyWith({ roles: ['viewer'], actions: ['read', 'create'] });
    expect((await key.post('/api/v1/content/person', { data: {} })).status).toBe(403);
    const useless = await create({ roles: ['viewer'], actions: ['create', 'delete'] });
    expect([useless.status, useless.body.errors[0].field]).toEqual([422, 'actions']);
  });

  it('are listed, and refused if there are none or unknown ones', async () => {
    await ok(create({ actions: ['read', 'read'] }));
    await ok(create({}));
    const { data } = await ok(tenant.root.get(`${KEYS}?limit=2`));
    expect(data.map(({ actions }: any) => actions)).toEqual([null, ['read']]);
    for (const actions of [[], ['write'], 'read']) {
      await expectRefused(create({ actions }), 422, 'actions');
    }
  });
});
