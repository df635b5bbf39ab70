import { beforeAll, describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { ENGINES_AND_POOLER, inThisRun } from '../support/cms-suite.js';
import { ROUTES } from '../support/routes/route-table.js';
import { prepare, send } from '../support/routes/route.js';
import { changesBetween, NO_CHANGES, storedRows } from '../support/routes/stored-rows.js';
import { Tenant } from '../support/routes/tenant.js';
import { replayOf, Scene, UNAVAILABLE } from './scene.js';

const IGNORES_KEYS = / \/api\/(admin|v1)\/(setup|auth|config|idempotency)\b/;
const WRITES = ROUTES.filter(
  ({ name }) => /^(POST|PUT|PATCH|DELETE) /.test(name) && !IGNORES_KEYS.test(name),
);

/** As the route table calls them, these change nothing, and so leave only their receipt. */
const UNAUDITED = /\/(test|retry|retry-dead|replay|preview|diff|apply)$/;

/** Makes the database refuse the receipt of any key that starts with `doomed`. */
const DOOM = {
  sqlite: `create trigger doom before insert on receipts when new.idempotency_key like 'doomed%'
           begin select raise(abort, 'doomed'); end`,
  postgres: `alter table receipts add check (idempotency_key not like 'doomed%')`,
};

describe.each(inThisRun(ENGINES_AND_POOLER))('every keyed write route, on %s', (engine) => {
  const scene = new Scene(engine, { env: { IDEMPOTENCY_AUTO_METHODS: 'POST,PUT,PATCH,DELETE' } });
  const { suite } = scene;
  let tenant: Tenant;
  let readRows: () => Promise<Set<string>>;

  beforeAll(async () => {
    tenant = await Tenant.create(suite, 'writers');
    const dialect = engine === 'sqlite' ? engine : 'postgres';
    readRows = await storedRows(dialect, suite.database);
    await suite.database.query(DOOM[dialect]);
  });

  it.each(WRITES)('commits with its receipt or not at all: $name', async (route) => {
    const call = await prepare(route, tenant);
    // Publishing writes only to a draft.
    if (route.name.endsWith('/publish')) {
      const name = route.name.replace('/publish', '/unpublish');
      await ok(send(tenant.root, { ...route, name }, call));
    }
    const sendWith = (key: string) =>
      send(tenant.root.with({ 'idempotency-key': key }), route, call);

    const before = await readRows();
    expect(await sendWith(scene.newKey('doomed'))).toMatchObject(UNAVAILABLE);
    expect(changesBetween(before, await readRows())).toEqual(NO_CHANGES);

    const key = scene.newKey();
    const first = await sendWith(key);
    expect(first.status).toBe(route.status);
    const after = await readRows();
    const table = UNAUDITED.test(route.name) ? /^receipts/ : /^audit_log/;
    expect(changesBetween(before, after).added).toContainEqual(expect.stringMatching(table));

    await scene.redis.flushall();
    expect(await sendWith(key)).toMatchObject(replayOf(first));
    expect(changesBetween(after, await readRows())).toEqual(NO_CHANGES);
  });
});
