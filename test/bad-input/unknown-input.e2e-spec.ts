import { beforeAll, describe, expect, it } from '@jest/globals';
import { SCHEMAS, TestType, expectRefused, field } from '../content/support.js';
import { ok } from '../support/api-client.js';
import { useCms } from '../support/cms-suite.js';
import { ROUTES } from '../support/routes/route-table.js';
import { prepare, send } from '../support/routes/route.js';
import { Tenant } from '../support/routes/tenant.js';

const KEYS = '/api/admin/api-keys';
const WEBHOOKS = '/api/admin/webhooks';

// None of this reaches the database, so one engine will do.
describe('input that a route does not know', () => {
  const suite = useCms('sqlite');
  let tenant: Tenant;
  let posts: TestType;
  beforeAll(async () => {
    tenant = await Tenant.create(suite, 'own');
    posts = new TestType(tenant.root, 'post');
  });

  it.each(ROUTES.filter(({ name }) => !name.includes('{*path}')))(
    'is refused by $name',
    async (route) => {
      const good = await prepare(route, tenant);
      const sendWith = (change: object) => send(tenant.root, route, { ...good, ...change });

      // A download ignores what trackers add to its link, and refuses what asks for another picture.
      const stray = route.name.endsWith('/:filename') ? 'width' : 'stray';
      await expectRefused(sendWith({ query: { ...good.query, [stray]: '1' } }), 422, stray);
      if (good.form) {
        await expectRefused(sendWith({ form: [...good.form, ['stray', '1']] }), 422, 'stray');
      } else {
        const body = { ...(good.body as object), stray: 1 };
        await expectRefused(sendWith({ body }), 422, /^GET/.test(route.name) ? 'body' : 'stray');
      }
      if (good.body) {
        const asText = await send(tenant.root.with({ 'content-type': 'text/plain' }), route, good);
        expect(asText.status).toBe(422);
        expect(asText.body.error).toMatch(/application\/json, not text\/plain/);
      }
      // A delete that had run above would be a 404 here.
      expect((await sendWith({ query: { ...good.query, _: '1' } })).status).toBe(route.status);
    },
  );

  it.each(['filter[slug]', 'slug', 'page', 'Limit', 'status'])(
    'lists what is known in place of ?%s',
    async (name) => {
      const { body } = await tenant.root.get(`${posts.url}?${name}=1`);
      const message = expect.stringMatching(/known names are limit, offset, filters, sort, q/);
      expect(body.errors).toEqual([{ field: name, code: 'unknown_input', message }]);
    },
  );

  it('changes nothing', async () => {
    const { root } = tenant;
    const id = await posts.add({ title: 'English', _status: 'draft' });
    const [url, data] = [`${posts.url}/${id}`, { title: 'French' }];
    const [entry, count] = [await ok(root.get(url)), await posts.count()];
    const publish_at = '2999-01-01T00:00:00Z';

    await expectRefused(root.put(`${url}?locale=fr`, { data }), 422, 'locale');
    await expectRefused(root.send('DELETE', `${url}?dry_run=true`), 422, 'dry_run');
    await expectRefused(root.send('DELETE', url, [id]), 422, 'body');
    await expectRefused(root.put(url, { data, version: 7 }), 422, 'version');
    await expectRefused(root.post(posts.url, { data, publish_at }), 422, 'publish_at');
    await expectRefused(root.post(posts.url, { data, id }), 422, 'id');
    await expectRefused(posts.act(id, 'publish', { data: { publish_at } }), 422, 'data');
    await expectRefused(posts.act(id, 'publish', [{ publish_at }]), 422, 'body');
    const operations = [{ op: 'create', type: 'post', data, _status: 'draft' }];
    await expectRefused(root.post('/api/v1/batch', { operations }), 422, 'operations.0._status');
    expect([await ok(root.get(url)), await posts.count()]).toEqual([entry, count]);

    const user = { email: 'a@example.com', password: 'x'.repeat(12), roles: ['editor'] };
    const limited = { ...user, schemas: ['post'], actions: ['read'] };
    await expectRefused(root.post('/api/admin/users', limited), 422, 'schemas', 'actions');
    await ok(root.post('/api/admin/users', user));
  });

  it("is found in a definition's fields and rules, but not in its defaults", async () => {
    const type = new TestType(tenant.root);
    const define = (more: object) => type.change([field('extra', 'text', more)]);
    expect((await define({ privat: true })).body.error).toMatch(/fields.0.privat .* private,/);
    const rule = { rule: 'min', params: { min: 1 } };
    const withMessage = define({ validation: [{ ...rule, message: 'a' }] });
    await expectRefused(withMessage, 422, 'fields.0.validation.0.message');
    const withMax = await define({ validation: [{ ...rule, params: { min: 1, max: 5 } }] });
    expect(withMax.body.error).toMatch(/params.max, which is not known here: .* are min$/);
    expect((await tenant.root.get(`${SCHEMAS}/${type.name}`)).status).toBe(404);
    await ok(type.change([field('extra', 'json', { default: { any: 1 } })]));
  });

  it('gets a short refusal, however much there is', async () => {
    const names = Array.from({ length: 5000 }, (_, at) => [`${at}`.padEnd(150, 'x'), 1]);
    const { body } = await tenant.root.post(posts.url, Object.fromEntries(names));
    expect(body.errors).toHaveLength(100);
    expect(body.errors[0].field).toBe(`${'0'.padEnd(100, 'x')}...`);
  });

  it('leaves the idempotency key unused', async () => {
    const [data, key] = [{ title: 'a' }, 'unknown-1'];
    await expectRefused(tenant.root.post(posts.url, { data, note: 1 }, { key }), 422, 'note');
    expect((await tenant.root.post(posts.url, { data }, { key })).status).toBe(201);
  });

  it('does not include a response that is sent back', async () => {
    const { root } = tenant;
    await ok(root.post(SCHEMAS, await ok(root.get(`${SCHEMAS}/post`))));
    const tenantUrl = `/api/admin/tenants/${tenant.id}`;
    await ok(root.put(tenantUrl, await ok(root.get(tenantUrl))));
    const [user] = await ok(root.get('/api/admin/users'));
    await ok(root.put(`/api/admin/users/${user.id}/roles`, user));
    await ok(root.post(KEYS, await ok(root.post(KEYS, { name: 'a', roles: ['viewer'] }))));
    const entry = await ok(posts.post(tenant.postData()));
    await ok(root.put(`${posts.url}/${entry.id}`, entry));
    await expectRefused(root.put(`${posts.url}/${entry.id}`, { ...entry, a: 1 }), 422, 'a');
    const rules = '/api/admin/request-captures/rules';
    await ok(root.post(rules, await ok(root.post(rules, { route_pattern: '/none' }))));
    const [webhook] = await ok(root.get(WEBHOOKS));
    await ok(root.put(`${WEBHOOKS}/${webhook.id}`, webhook));
    await ok(root.post(WEBHOOKS, await ok(root.post(WEBHOOKS, webhook))));
    const [file] = (await ok(root.get('/api/v1/media'))).data;
    await ok(root.patch(`/api/v1/media/${file.id}`, file));
  });
});
