import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { beforeAll, describe, expect, it } from '@jest/globals';
import type { ApiClient } from '../support/api-client.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { ROUTES, STATIC_FILES } from '../support/routes/route-table.js';
import { ROLES, prepare, send, type Role, type Route } from '../support/routes/route.js';
import { NO_CHANGES, changesBetween, storedRows } from '../support/routes/stored-rows.js';
import { Tenant } from '../support/routes/tenant.js';

const LIST_ROUTES = fileURLToPath(
  new URL('../support/routes/list-routes-hook.cjs', import.meta.url),
);

const NAMES = /insiders_\d+/g;

interface Caller {
  name: string;
  client: ApiClient;
  role?: Role;
  isApiKey?: boolean;
}

/** The refusal that a caller must get, if any. */
function refusalFor({ name, access }: Route, { role, isApiKey }: Omit<Caller, 'name' | 'client'>) {
  if (access === 'public') return undefined;
  if (!role || (isApiKey && !name.includes(' /api/v1/'))) return 401;
  return ROLES.indexOf(role) < ROLES.indexOf(access) ? 403 : undefined;
}

describe.each(inThisRun(ENGINES))('access on %s', (engine) => {
  const suite = useCms(engine, { nodeArgs: ['--require', LIST_ROUTES] });
  let tenant: Tenant;
  let callers: Caller[];
  let others: Tenant;
  let outsider: ApiClient;
  /** The names that the outsider has sent, and so may have stored in their own tenant. */
  const sent = new Set<string>();
  let readRows: () => Promise<Set<string>>;

  beforeAll(async () => {
    const { cms } = suite;
    tenant = await Tenant.create(suite, 'insiders');
    callers = [
      { name: 'nobody', client: cms.anonymous },
      { name: 'a bad token', client: cms.anonymous.withToken('a.b.c') },
      { name: 'super_admin', client: tenant.root, role: 'super_admin' },
    ];
    for (const role of ['viewer', 'editor', 'admin'] as const) {
      const { raw_key } = await tenant.add('api-keys', { name: tenant.newName(), roles: [role] });
      const withKey = cms.anonymous.with({ 'x-api-key': raw_key });
      callers.push({ name: role, client: await cms.addUser(tenant.root, role), role });
      callers.push({ name: `${role}'s API key`, client: withKey, role, isApiKey: true });
    }
    others = await Tenant.create(suite, 'others');
    outsider = await cms.addUser(others.root, 'admin');
    readRows = await storedRows(engine, suite.database);
  }, 300_000);

  it('has a row in the route table for each route of the server, and no other', () => {
    const served: string[] = JSON.parse(
      readFileSync(join(suite.cms.folder, 'routes.json'), 'utf8'),
    );
    expect([...ROUTES.map(({ name }) => name), ...STATIC_FILES].sort()).toEqual(served.sort());
  });

  describe.each(ROUTES)('$name', (route) => {
    it(`is open to ${route.access === 'public' ? 'all' : `${route.access} and above`}`, async () => {
      for (const caller of callers) {
        if (refusalFor(route, caller) || (route.access === 'public' && caller.isApiKey)) continue;
        const { status } = await send(caller.client, route, await prepare(route, tenant));
        expect([caller.name, status]).toEqual([caller.name, route.status]);
      }
    });

    if (route.access === 'public') return;

    it("refuses everyone else, and neither shows nor changes another tenant's data", async () => {
      const call = await prepare(route, tenant);
      const before = await readRows();
      for (const caller of callers) {
        const refusal = refusalFor(route, caller);
        if (!refusal) continue;
        const { status } = await send(caller.client, route, call);
        expect([caller.name, status]).toEqual([caller.name, refusal]);
      }
      for (const named of [tenant.slug, tenant.id]) {
        expect((await send(outsider.inTenant(named), route, call)).status).toBe(403);
      }
      expect(changesBetween(before, await readRows())).toEqual(NO_CHANGES);

      const answer = await send(outsider, route, call);
      expect(answer.status).toBe(
        refusalFor(route, { role: 'admin' }) ?? route.outsider ?? route.status,
      );
      // An answer to a body may repeat what that body said.
      const shown = answer.text.replaceAll(NAMES, (name) => (sent.has(name) ? '' : name));
      if (!call.body) expect(shown).not.toContain(tenant.slug);
      else if (answer.status < 300)
        for (const name of JSON.stringify(call.body).match(NAMES) ?? []) sent.add(name);
      const { added, removed } = changesBetween(before, await readRows());
      expect(removed.filter((row) => !row.includes(others.id))).toEqual([]);
      expect([answer.text, ...added].filter((text) => text.includes(tenant.id))).toEqual([]);
    });
  });
});
