import { beforeAll, describe, expect, it } from '@jest/globals';
import { SCHEMAS, TestType, expectRefused, field } from '../content/support.js';
import { ok, type Answer } from '../support/api-client.js';
import { useCms } from '../support/cms-suite.js';
import { ROUTES } from '../support/routes/route-table.js';
import { prepare, send, type Call } from '../support/routes/route.js';
import { Tenant } from '../support/routes/tenant.js';

const STRICT = { prefer: 'handling=strict' };
const KEYS = '/api/admin/api-keys';
const WEBHOOKS = '/api/admin/webhooks';
const CAPTURES = '/api/admin/request-captures';

const ignoredBy = ({ headers }: Answer) => headers['x-ignored-input'] as string | undefined;
const outcomeOf = (answer: Answer) => [answer.status, ignoredBy(answer)];
const isJson = (body: unknown) => typeof body === 'object' && !Buffer.isBuffer(body);

// None of this reaches the database, so one engine will do.
describe('input that a route does not know', () => {
  const suite = useCms('sqlite');
  let tenant: Tenant;
  let posts: TestType;
  beforeAll(async () => {
    tenant = await Tenant.create(suite, 'own');
    posts = new TestType(tenant.root, 'post');
  });

  describe('on every route', () => {
    const routes = ROUTES.filter(({ name }) => !name.includes('{*path}'));
    const withStrays = ({ query, body, ...call }: Call): Call => ({
      ...call,
      query: { ...query, stray: '1' },
      body: isJson(body) ? { ...body, astray: 1 } : body,
    });

    it.each(routes)('$name', async (route) => {
      const strict = tenant.root.with(STRICT);
      const good = await prepare(route, tenant);
      const strays = isJson(good.body) ? ['stray', 'astray'] : ['stray'];

      await expectRefused(send(strict, route, withStrays(good)), 422, ...strays);
      if (isJson(good.body)) {
        const asText = await send(strict.with({ 'content-type': 'text/plain' }), route, good);
        expect(asText.status).toBe(422);
        expect(asText.body.error).toMatch(/application\/json, not text\/plain/);
      }
      expect(outcomeOf(await send(strict, route, good))).toEqual([route.status, undefined]);

      const lenient = await send(tenant.root, route, withStrays(await prepare(route, tenant)));
      expect(outcomeOf(lenient)).toEqual([route.status, strays.join(', ')]);
    });
  });

  it.each([
    ['filter[slug]=a', 'write filters[<field>]'],
    ['page=2', 'write offset'],
    ['pagination[pageSize]=2', 'write limit'],
    ['Limit=2', 'write limit'],
    ['status=published', 'write filters[_status]'],
    ['colour=red', 'the known names are'],
  ])('answers ?%s with "%s"', async (query, advice) => {
    const headers = { prefer: 'wait=1, Handling="strict"' };
    const { body } = await tenant.root.get(`${posts.url}?${query}`, { headers });
    const message = expect.stringContaining(advice);
    expect(body.errors).toEqual([{ field: query.split('=')[0], code: 'unknown_input', message }]);
  });

  it("looks inside a definition's fields and rules, but not inside its defaults", async () => {
    const validation = [{ rule: 'min', params: { min: 1, max: 5 } }];
    const fields = [
      field('title', 'text', { requried: true, validation }),
      field('extra', 'json', { default: { any: 1 } }),
    ];
    const type = new TestType(tenant.root);
    const refused = await type.as(tenant.root.with(STRICT)).change(fields);
    expect(refused.body.error).toMatch(/fields.0.requried .* write required/);
    expect((await tenant.root.get(`${SCHEMAS}/${type.name}`)).status).toBe(404);
    const named = 'fields.0.requried, fields.0.validation.0.params.max';
    expect(outcomeOf(await type.change(fields))).toEqual([200, named]);
  });

  it('keeps names as text in the header, and the header short', async () => {
    const names = ['a\r\nSet-Cookie: b', 'é,"', '\ud800', '', 'x'.repeat(5000)];
    const post = (members: string[]) =>
      tenant.root.post(posts.url, {
        data: { title: 'a' },
        ...Object.fromEntries(members.map((name) => [name, 1])),
      });
    expect(
      ignoredBy(await post(names))!
        .split(', ')
        .map(decodeURIComponent),
    ).toEqual([...['a\r\nSet-Cookie: b', 'é,"', '\ufffd', '""', `${'x'.repeat(100)}...`]]);
    const many = ignoredBy(await post(Array.from({ length: 5000 }, (_, at) => `字${at}`)))!;
    expect(many).toMatch(/^%E5%AD%970, .*, \.\.\.$/);
    expect(many.length).toBeLessThanOrEqual(1024);
  });

  it('names a body that nothing reads', async () => {
    expect(outcomeOf(await tenant.root.send('GET', posts.url, { a: 1 }))).toEqual([200, 'body']);
    const id = await posts.add({ title: 'a' });
    const deleted = await tenant.root.send('DELETE', `${posts.url}/${id}`, [id]);
    expect(outcomeOf(deleted)).toEqual([204, 'body']);
  });

  it('leaves the key of a refused request unused, and tells a repeat too', async () => {
    const [body, key] = [{ data: { title: 'a' }, note: 1 }, 'ignored-1'];
    await expectRefused(tenant.root.post(posts.url, body, { key, headers: STRICT }), 422, 'note');
    for (const replayed of ['false', 'true']) {
      const answer = await tenant.root.post(posts.url, body, { key });
      expect(outcomeOf(answer)).toEqual([201, 'note']);
      expect(answer.headers['idempotency-replayed']).toBe(replayed);
    }
  });

  it('takes back what it answered', async () => {
    const strict = tenant.root.with(STRICT);
    await ok(strict.post(SCHEMAS, await ok(strict.get(`${SCHEMAS}/post`))));
    const tenantUrl = `/api/admin/tenants/${tenant.id}`;
    await ok(strict.put(tenantUrl, await ok(strict.get(tenantUrl))));
    const [user] = await ok(strict.get('/api/admin/users'));
    await ok(strict.put(`/api/admin/users/${user.id}/roles`, user));
    await ok(strict.post(KEYS, await ok(strict.post(KEYS, { name: 'a', roles: ['viewer'] }))));
    const entry = await ok(posts.post(tenant.postData()));
    await ok(strict.put(`${posts.url}/${entry.id}`, entry));
    const rules = `${CAPTURES}/rules`;
    await ok(strict.post(rules, await ok(strict.post(rules, { route_pattern: '/none' }))));
    const [webhook] = await ok(strict.get(WEBHOOKS));
    await ok(strict.put(`${WEBHOOKS}/${webhook.id}`, webhook));
    await ok(strict.post(WEBHOOKS, webhook));
  });

  describe('is always refused where ignoring it would', () => {
    it.each([
      ['schema', 'schemas'],
      ['contentTypes', 'schemas'],
      ['Action', 'actions'],
      ['permissions', 'actions'],
      ['expiresAt', 'expires_at'],
      ['expires_in', 'expires_at'],
    ])("lift a key's limit: %s", async (given, ours) => {
      const padding = Object.fromEntries(Array.from({ length: 200 }, (_, at) => [`n${at}`, 1]));
      const key = { name: 'a', roles: ['viewer'], options: 1, ...padding };
      const { status, body } = await tenant.root.post(KEYS, { ...key, [given]: ['post'] });
      expect([status, body.errors[0].field]).toEqual([422, given]);
      expect(body.error).toContain(`write ${ours}`);
      await ok(tenant.root.post(KEYS, key));
    });

    it('leave values readable', async () => {
      const type = new TestType(tenant.root);
      const cost = (more: object) => [field('cost', 'number', more)];
      await expectRefused(type.change(cost({ privat: true })), 422, 'fields.0.privat');
      await expectRefused(type.change(cost({}), { publicRead: false }), 422, 'publicRead');
      await ok(type.change(cost({ privat: false }), { publicRead: true }));
    });

    it.each([
      ['POST', WEBHOOKS, { schema: ['post'] }, 'schemas'],
      ['PUT', `${WEBHOOKS}/{id}`, { content_types: ['post'] }, 'schemas'],
      ['PATCH', '/api/v1/media/{id}', { private: true }, 'public'],
      ['PATCH', '/api/v1/media/{id}', { isPublic: false }, 'public'],
      ['PATCH', '/api/v1/media/{id}', { visibility: 'private' }, 'public'],
      ['PATCH', '/api/v1/media/{id}?public=false', {}, 'public'],
      ['POST', `${CAPTURES}/{id}/replay`, { dryRun: true, confirm_mutating: true }, 'dry_run'],
      ['POST', `${CAPTURES}/{id}/replay?dry_run=true`, { confirm_mutating: true }, 'dry_run'],
    ])('do more than was meant: %s %s %j', async (method, url, sent, ours) => {
      const { status, body } = await tenant.root.send(method, url.replace('{id}', tenant.id), sent);
      expect([status, body.error]).toEqual([422, expect.stringContaining(`write ${ours} in`)]);
    });

    it('publish', async () => {
      const { root } = tenant;
      const data = { title: 'Secret' };
      const id = await posts.add({ title: 'Draft', _status: 'draft' });
      const [url, before] = [`${posts.url}/${id}`, await posts.count()];
      await expectRefused(root.post(`${posts.url}?status=draft`, { data }), 422, 'status');
      await expectRefused(root.post(posts.url, { data, _status: 'draft' }), 422, '_status');
      await expectRefused(root.post(`${posts.url}/bulk?draft`, { items: [data] }), 422, 'draft');
      await expectRefused(root.put(`${url}?status=Draft`, { data }), 422, 'status');
      await expectRefused(root.patch(url, { data, _status: 'draft' }), 422, '_status');
      const operations = [{ op: 'create', type: 'post', data, _status: 'draft' }];
      await expectRefused(root.post('/api/v1/batch', { operations }), 422, 'operations.0._status');
      const later = { publishAt: '2999-01-01T00:00:00Z' };
      await expectRefused(posts.act(id, 'publish', later), 422, 'publishAt');
      const wrapped = { data: { publish_at: later.publishAt } };
      await expectRefused(posts.act(id, 'publish', wrapped), 422, 'data');
      const scheduled = { data, publish_at: later.publishAt };
      await expectRefused(root.post(posts.url, scheduled), 422, 'publish_at');
      expect(await posts.count()).toBe(before);

      const said = await root.post(`${posts.url}?status=published`, { data });
      expect(outcomeOf(said)).toEqual([201, 'status']);
    });
  });
});
