import { randomUUID } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { PASSWORD, SETUP_TOKEN } from '../support/cms-process.js';
import { ENGINES, inThisRun, useCms, type CmsSuite } from '../support/cms-suite.js';
import { ROUTES } from '../support/routes/route-table.js';
import { prepare, send, targetOf, type Call, type Route } from '../support/routes/route.js';
import { NO_CHANGES, changesBetween, storedRows } from '../support/routes/stored-rows.js';
import { Tenant } from '../support/routes/tenant.js';
import { eventually } from '../support/waiting.js';
import { Subscriber, TO_LOOPBACK } from '../webhooks/subscriber.js';
import { addRule, captured, replay } from './support.js';

/** Signing in and the captures' own routes are never recorded, so they are never replayed. */
const isRecorded = ({ name, access }: Route) =>
  access !== 'public' && !/\/(auth|request-captures)\b/.test(name);

const WRITES = ROUTES.filter((route) => isRecorded(route) && !route.name.startsWith('GET '));

/** Stores a capture of a call that was never made, so that what it acts on is still there. */
async function plant({ database }: CmsSuite, tenant: Tenant, route: Route, call: Call) {
  const { method, path } = targetOf(route, call);
  const row = {
    id: randomUUID(),
    tenant_id: tenant.id,
    captured_at: new Date().toISOString(),
    expires_at: '2999-01-01T00:00:00.000Z',
    size: 0,
    api: path.startsWith('/api/v1') ? 'content' : 'admin',
    method,
    status_code: route.status,
    duration_ms: 1,
    request_body_state: 'whole',
    response_body_state: 'whole',
    path,
    query: '',
    request_headers: JSON.stringify({ 'content-type': 'application/json' }),
    response_headers: '{}',
    request_body: JSON.stringify(call.body) ?? '',
    response_body: '',
  };
  const values = Object.values(row).map((value) => `'${String(value).replaceAll("'", "''")}'`);
  await database.query(`insert into request_captures (${Object.keys(row)}) values (${values})`);
  return row;
}

describe.each(inThisRun(ENGINES))('every route on %s', (engine) => {
  const suite = useCms(engine, { env: { ...TO_LOOPBACK, CACHE_TTL: '1h' } });
  let tenant: Tenant;

  describe('a dry run', () => {
    let subscriber: Subscriber;
    let readRows: () => Promise<Set<string>>;

    beforeAll(async () => {
      tenant = await Tenant.create(suite, 'tried');
      await tenant.add('schemas', { ...tenant.definition(), name: 'post', public_read: true });
      subscriber = await Subscriber.start();
      await subscriber.subscribe(tenant.root);
      readRows = await storedRows(engine, suite.database);
    }, 300_000);

    afterAll(() => subscriber?.stop());

    /** The database with its outbox, the store, the cache, the settings in force and the files. */
    async function everything() {
      const lines = await readRows();
      for (const path of ['idempotency?limit=200', 'config', 'cache/stats']) {
        lines.add((await tenant.root.get(`/api/admin/${path}`)).text);
      }
      const files = readdirSync(suite.cms.folder, { recursive: true, withFileTypes: true });
      for (const file of files) if (file.isFile()) lines.add(`${file.parentPath}/${file.name}`);
      return lines.add(`${subscriber.requests.length} webhooks`);
    }

    async function changesBy(route: Route, options: object) {
      const capture = await plant(suite, tenant, route, await prepare(route, tenant));
      const due = `select id from webhook_deliveries where state = 'pending'
        union all select cast(id as text) from outbox where topic = 'webhook.delivery'`;
      await eventually(async () => expect(await suite.database.query(due)).toEqual([]));
      await ok(tenant.anonymous.get(`/api/v1/content/post/count?tenant=${tenant.slug}`));
      const before = await everything();
      const answer = await replay(tenant.root, capture, options);
      return { answer, changes: changesBetween(before, await everything()) };
    }

    it.each(WRITES)(
      'of $name gives its answer or is refused, and leaves nothing',
      async (route) => {
        const { answer, changes } = await changesBy(route, { dry_run: true });

        if (answer.status === 200) expect(answer.body.replay.status_code).toBe(route.status);
        else expect(answer.body.errors).toMatchObject([{ field: 'dry_run', code: 'irreversible' }]);
        expect(changes).toEqual(NO_CHANGES);
      },
    );

    it('is what keeps them from changing anything', async () => {
      const create = WRITES.find(({ name }) => name === 'POST /api/v1/content/:type')!;
      const { changes } = await changesBy(create, { confirm_mutating: true });

      for (const table of ['entries', 'audit_log', 'webhook_deliveries']) {
        expect(changes.added).toContainEqual(expect.stringMatching(`^${table}`));
      }
      expect(changes.added).toContainEqual(expect.stringContaining('"entries":0'));
    });

    it.each([true, false])('or a replay of a public read fills no cache (%s)', async (dry_run) => {
      const list = ROUTES.find(({ name }) => name === 'GET /api/v1/content/:type')!;
      const { answer, changes } = await changesBy(list, { dry_run });

      expect(answer.body.replay.status_code).toBe(200);
      expect(changes).toEqual(NO_CHANGES);
    });

    it("of a tenant's deletion leaves its keys", async () => {
      const doomed = await Tenant.create(suite, 'doomed');
      await doomed.usedKey();
      const route = WRITES.find(({ name }) => name === 'DELETE /api/admin/tenants/:id')!;
      const capture = await plant(suite, tenant, route, { params: { id: doomed.id } });

      expect((await ok(replay(tenant.root, capture, { dry_run: true }))).replay.status_code).toBe(
        204,
      );
      expect((await ok(doomed.root.get('/api/admin/idempotency'))).total_count).toBe(1);
    });
  });

  it('leaves no password, token or secret in the captures', async () => {
    const recorded = await Tenant.create(suite, 'recorded');
    await addRule(recorded.root, '*');
    const planted = 'a-planted-secret-value';
    const bearer = recorded.root.headers.authorization!.slice('Bearer '.length);
    const secrets = new Set([PASSWORD, SETUP_TOKEN, planted, bearer]);
    const collect = (value: unknown) =>
      JSON.stringify(value, (name, member) => {
        const isSecret = /(password|token|secret|raw_key)$/.test(name);
        if (isSecret && typeof member === 'string') secrets.add(member);
        return member;
      });
    const client = recorded.root.with({
      cookie: planted,
      'x-api-key': planted,
      'x-setup-token': planted,
    });

    // More may be sent than a period's quota takes, and a dropped capture would prove nothing.
    const dropped = async () =>
      /"dropped"} (\d+)/.exec((await suite.root.get('/metrics')).text)![1];
    const sendAll = async (route: Route) => {
      const call = await prepare(route, recorded);
      const query = { ...call.query, access_token: planted };
      const isObject = call.body?.constructor === Object;
      const body = isObject ? { ...(call.body as object), old_password: planted } : call.body;
      collect([call.body, (await send(client, route, call)).body]);
      collect((await send(client, route, { ...call, query, body })).body);
    };
    const whollyRecorded = (requests: () => Promise<unknown>) =>
      eventually(async () => {
        const before = await dropped();
        await requests();
        expect(await dropped()).toBe(before);
      });
    for (const route of ROUTES) await whollyRecorded(() => sendAll(route));
    const values = { REDIS_URL: planted, jwt_secret: planted };
    await whollyRecorded(() => recorded.root.put('/api/admin/config', { values }));
    await whollyRecorded(() => recorded.root.get('/api/v1/content/the_end'));
    await captured(recorded.root, 'path=the_end');

    const rows = await suite.database.query(
      `select * from request_captures where tenant_id = '${recorded.id}'`,
    );
    const stored = JSON.stringify(rows);
    expect(secrets.size).toBeGreaterThan(10);
    expect([...secrets].filter((secret) => stored.includes(secret))).toEqual([]);
    expect(rows.length).toBeGreaterThan(2 * ROUTES.filter(isRecorded).length);
    expect(rows.filter(({ path }) => /\/(auth|setup|request-captures)\b/.test(path))).toEqual([]);
    const keys = rows.filter(({ method, path }) => method === 'POST' && path.endsWith('/api-keys'));
    expect(new Set(keys.map((row) => row.response_body))).toEqual(new Set(['[REDACTED]']));
  }, 240_000);
});
