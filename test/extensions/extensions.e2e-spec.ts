import { fileURLToPath } from 'node:url';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { editorKey, expectRefused, field, manyToMany, TestType } from '../content/support.js';
import { ok } from '../support/api-client.js';
import { CmsProcess } from '../support/cms-process.js';
import { ENGINES, useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';

const main = fileURLToPath(new URL('server.mjs', import.meta.url));

describe.each(ENGINES)('an extension on %s', (engine) => {
  const suite = useCms(engine, { main });
  let products: TestType;
  let notes: TestType;
  const seen = (query = '') => ok(suite.cms.anonymous.get(`/api/v1/shop/seen${query}`));
  const writesOf = async (id: string) => (await seen()).writes.filter((one: any) => one.id === id);
  const call = (method: string, args: unknown[], client = suite.root, system = false) =>
    client.post('/api/v1/shop/call', { method, args, system });
  const batch = (operation: object) =>
    suite.root.post('/api/v1/batch', { operations: [{ type: 'product', ...operation }] });
  const counts = async () => [await products.count(), await notes.count()];

  beforeAll(async () => {
    [products, notes] = [new TestType(suite.root, 'product'), new TestType(suite.root, 'note')];
    await ok(notes.change([field('text')]));
    const fields = [
      field('title', 'text', { required: true }),
      field('slug', 'text', { required: true }),
      field('price', 'number', { default: 10 }),
      field('sale_price', 'number'),
      field('stock', 'number', { validation: [{ rule: 'min', params: { min: 0 } }] }),
      manyToMany('notes', notes),
    ];
    await ok(products.change(fields, { with_draft_publish: true, with_soft_delete: true }));
  });

  describe('has hooks that', () => {
    it('fill a required field, and see the whole entry on both sides of a write', async () => {
      const note = await notes.add();
      const id = await products.add({ title: 'Red Lamp', notes: [note] });
      expect(
        await ok(products.put(id, { title: 'Blue Lamp', notes: [], _status: 'draft' })),
      ).toMatchObject({
        data: { slug: 'blue-lamp' },
      });
      const first = {
        title: 'Red Lamp',
        slug: 'red-lamp',
        price: 10,
        notes: [note],
        _status: 'published',
      };
      const second = {
        ...first,
        title: 'Blue Lamp',
        slug: 'blue-lamp',
        notes: [],
        _status: 'draft',
      };
      expect(await writesOf(id)).toMatchObject([
        { type: 'product', action: 'create', data: first, previous: null },
        { action: 'update', data: second, previous: first },
      ]);
      expect(await notes.count(`?filters[text]=update ${id}`)).toBe(1);
    });

    it('refuse every way to write', async () => {
      const id = await products.add({ title: 'Cup', sale_price: 5 });
      const bad = { title: 'Cup', sale_price: 11 };
      const before = await counts();
      await expectRefused(products.post(bad), 422, 'sale_price');
      await expectRefused(
        products.bulk([bad, { title: 'Fine' }, bad]),
        422,
        'items.0.sale_price',
        'items.2.sale_price',
      );
      await expectRefused(products.put(id, { price: 4 }), 422, 'sale_price');
      await expectRefused(products.act(id, 'draft', { data: bad }), 422, 'sale_price');
      for (const operation of [
        { op: 'create', data: bad },
        { op: 'update', id, data: bad },
        { op: 'increment', id, data: { sale_price: 6 } },
      ]) {
        await expectRefused(batch(operation), 422, 'operations.0.data.sale_price');
      }
      expect(await counts()).toEqual(before);
      expect(await ok(products.get(`/${id}`))).toMatchObject({ version: 1 });
    });

    it('refuse a restore, a publish, a schedule and an undelete of what they once let pass', async () => {
      const add = (more = {}) => products.add({ title: 'Jug', sale_price: 9, ...more });
      const [restored, drafted, hidden, binned] = [
        await add(),
        await add({ sale_price: 1 }),
        await add({ _status: 'draft' }),
        await add(),
      ];
      await ok(products.put(restored, { sale_price: 1 }));
      await ok(products.act(drafted, 'draft', { data: { sale_price: 9 } }));
      await ok(products.delete(binned));
      const revisions = await ok(products.get(`/${restored}/revisions`));
      const [revision] = revisions.data ?? revisions;

      await seen('?limit=5');
      for (const refused of [
        products.act(restored, `revisions/${revision.id}/restore`),
        products.act(drafted, 'publish'),
        products.act(hidden, 'publish'),
        products.act(hidden, 'publish', { publish_at: '2999-01-01T00:00:00Z' }),
        products.act(binned, 'undelete'),
      ]) {
        await expectRefused(refused, 422, 'sale_price');
      }
      await seen();
      await ok(products.act(binned, 'undelete'));
      expect((await writesOf(binned)).at(-1)).toMatchObject({ action: 'undelete', previous: null });
    });

    it('run when a schedule comes due, and end it with the cause if they fail', async () => {
      const [good, bad] = await products.addMany(
        [0, 1].map(() => ({ title: 'Soon', _status: 'draft' })),
      );
      const publish_at = '2999-01-01T00:00:00Z';
      await ok(products.act(bad!, 'publish', { publish_at }));
      await ok(products.put(bad!, { title: 'unlisted' }));
      await ok(products.act(good!, 'publish', { publish_at }));
      await suite.database.query(`update entries set publish_at = '2000-01-01T00:00:00.000Z'
        where publish_at is not null returning id`);
      await eventually(async () => {
        expect((await writesOf(good!)).at(-1).data._status).toBe('published');
        expect(await ok(products.get(`/${bad}`))).toMatchObject({
          publish_at: null,
          publish_error: 'the hook Products.check failed: not listed',
        });
      });
    });

    it("change a translation's own fields, and fail on one that all locales share", async () => {
      await ok(
        suite.root.put('/api/admin/localization/locales', { enabled_locales: ['en', 'fr'] }),
      );
      const pages = new TestType(suite.root, 'page');
      const own = ['title', 'slug'].map((name) => field(name, 'text', { localized: true }));
      await ok(pages.change([...own, field('price', 'number')]));
      const id = await pages.add({ title: 'Red Lamp' });
      await ok(pages.put(`${id}?locale=fr`, { title: 'Lampe Rouge' }));
      expect(await pages.put(`${id}?locale=fr`, { title: 'reprices' })).toMatchObject({
        status: 500,
        body: { error: expect.stringContaining('assigns price, which all locales share') },
      });
      expect([await pages.data(id), await pages.data(id, '?locale=fr')]).toEqual([
        { title: 'Red Lamp', slug: 'red-lamp' },
        { title: 'Lampe Rouge', slug: 'lampe-rouge' },
      ]);
      expect((await writesOf(id)).map(({ locale }: any) => locale)).toEqual([undefined, 'fr']);
    });

    it('leave a write that they undo unwritten', async () => {
      const id = await products.add({ title: 'Mat' });
      expect(await ok(products.put(id, { slug: 'other' }))).toMatchObject({ version: 1 });
    });

    it("don't hide a missing value that made them throw, and can't store a bad one", async () => {
      await expectRefused(products.post({}), 422, 'title', 'slug');
      await expectRefused(products.post({ title: 'miscounts' }), 422, 'price');
    });

    it.each([
      ['throws', 'Products.check failed: the tax service is away'],
      ['throws later', 'Products.note failed: too late'],
      ['writes itself', "can't write its own entry"],
      ['breeds', 'hooks nest more than 8 writes deep'],
    ])('fail the request with the cause, and write nothing, if one %s', async (title, cause) => {
      const id = await products.add({ title: 'Pot' });
      const before = await counts();
      const response = await suite.root.put(
        `${products.url}/${id}`,
        { data: { title } },
        { key: title },
      );
      expect(response).toMatchObject({
        status: 500,
        body: { error: expect.stringContaining(cause) },
      });
      expect(await counts()).toEqual(before);
      expect((await products.data(id)).title).toBe('Pot');
    });

    it('fail only their own request if one hangs, and write nothing then or later', async () => {
      const [productCount, noteCount] = await counts();
      const hanging = suite.root.post(products.url, { data: { title: 'hangs' } }, { key: 'hangs' });
      await notes.add();
      expect(await hanging).toMatchObject({
        status: 500,
        body: { error: 'the hook Products.check failed: no answer within 1500 ms' },
      });
      await eventually(async () => expect((await seen()).lateWrite).toMatch(/rolled back/));
      expect(await counts()).toEqual([productCount, noteCount! + 1]);
    });
  });

  describe('has routes that', () => {
    it('are on the Content API only, and need a sign-in unless they say otherwise', async () => {
      expect((await suite.cms.anonymous.post('/api/v1/shop/note', {})).status).toBe(401);
      for (const path of ['/api/v1/shop/seen', '/shop/seen']) {
        expect((await suite.root.get(suite.cms.adminUrl + path)).status).toBe(404);
      }
    });

    it('run once for a key, through a restart, and commit messages with their writes', async () => {
      const send = (body: object, key: string) =>
        suite.root.post('/api/v1/shop/note', body, { key });
      await expectRefused(send({ text: 'undone', fails: true }, 'undone'), 422, 'fails');
      const first = await ok(send({ text: 'once' }, 'once'));
      await eventually(async () => expect((await seen()).messages).toEqual(['once']));
      await suite.cms.restart();
      expect(await ok(send({ text: 'once' }, 'once'))).toEqual(first);
      expect(await notes.ids('?filters[text][in]=once&filters[text][in]=undone')).toEqual([
        first.id,
      ]);
    });

    it('start workflows, whose steps are undone', async () => {
      const id = await products.add({ title: 'Pan', stock: 1 });
      const sell = (declines = false) => suite.root.post('/api/v1/shop/sell', { id, declines });
      await expectRefused(sell(true), 422, 'card');
      expect(await ok(sell())).toEqual({ stock: 0 });
      await expectRefused(sell(), 422, 'stock');
    });
  });

  describe('has Entries, which', () => {
    it('reads and writes as the routes do', async () => {
      const result = async (method: string, ...args: unknown[]) =>
        (await ok(call(method, args))).result;
      const { id } = await result('create', 'note', { text: 'a' });
      await result('create', 'note', { text: 'b' });
      const query = { filters: { text: { in: ['a', 'b'] } }, sort: 'text', limit: 1 };
      const page = await result('list', 'note', query);
      expect(page.data).toEqual([await result('get', 'note', id)]);
      expect(
        (await result('list', 'note', { ...query, cursor: page.next_cursor })).data,
      ).toMatchObject([{ data: { text: 'b' } }]);
      expect((await call('update', ['note', id, { text: 'c' }, { version: 2 }])).status).toBe(412);
      await result('delete', 'note', id);
      expect(await result('count', 'note', query)).toBe(1);
    });

    it('never takes a mistaken filter for no filter', async () => {
      await expectRefused(call('list', ['note', { filter: { text: 'a' } }]), 422, 'filter');
      for (const filters of [{ text: null }, { text: {} }, { text: { in: [] } }, { or: [{}] }]) {
        expect((await call('list', ['note', { filters }])).status).toBe(500);
      }
    });

    it("has the caller's rights, or all of them in the caller's tenant", async () => {
      const viewer = await suite.cms.addUser(suite.root, 'viewer');
      const key = await editorKey(suite, { schemas: ['product'] });
      for (const client of [viewer, key]) {
        expect((await call('create', ['note', {}], client)).status).toBe(403);
        expect((await call('create', ['note', {}], client, true)).status).toBe(201);
      }
      await ok(suite.root.post('/api/admin/tenants', { slug: 'other', name: 'Other' }));
      for (const system of [false, true]) {
        expect((await call('count', ['note'], suite.root.inTenant('other'), system)).status).toBe(
          404,
        );
      }
    });
  });
});

it('does not start with a hook that could never run', async () => {
  const cms = await CmsProcess.launch({ main, env: { HOOK_SCOPE: 'request' } });
  expect(await cms.exited).toBe(1);
  expect(cms.output).toContain('The hook Products.check is in a request-scoped or transient class');
  await cms.stop();
});
