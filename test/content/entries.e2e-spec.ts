import { randomBytes } from 'node:crypto';
import { describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { ENGINES, useCms } from '../support/cms-suite.js';
import {
  SCHEMAS,
  TestType,
  UNKNOWN_ID,
  expectRefused,
  field,
  idsOf,
  statusOf,
  times,
} from './support.js';

const SAMPLES = {
  text: 'quote " slash \\ / tab \t \u0001 \u2028 é 😀',
  rich_text: '<p>a</p>',
  email: 'a@example.com',
  url: 'https://example.com/a?b=c',
  uid: 'a-slug',
  number: 1.5e-7,
  boolean: false,
  date: '2024-02-29',
  datetime: '2030-01-31T09:30:00.000Z',
};

describe.each(ENGINES)('entries on %s', (engine) => {
  const suite = useCms(engine);
  const define = (fields?: object[], options?: object) =>
    TestType.define(suite.root, fields, options);

  it.each(['/api/v1/content', '/api/admin/entries'])(
    'are made, read, changed and deleted under %s',
    async (base) => {
      const { root } = suite;
      const { name } = await define([
        field('title'),
        field('body'),
        field('views', 'number', { default: 0 }),
      ]);
      const created = await root.post(`${base}/${name}`, { data: { title: 'a', body: 'b' } });
      const { id, created_at } = created.body;
      const url = `${base}/${name}/${id}`;
      expect(created).toMatchObject({ status: 201, headers: { location: url } });
      const data = { title: 'a', body: 'b', views: 0 };
      expect(created.body).toEqual({
        id,
        schema_name: name,
        version: 1,
        created_by: expect.any(String),
        data,
        published_at: created_at,
        created_at,
        updated_at: created_at,
      });
      expect(await ok(root.get(url))).toEqual(created.body);

      await ok(root.put(url, { data: { title: 'c' } }));
      const patched = await ok(root.patch(url, { data: { body: null } }));
      expect(patched).toMatchObject({ created_at, data: { title: 'c', body: null, views: 0 } });
      expect(await ok(root.get(`${base}/${name}`))).toEqual([patched]);

      expect(await statusOf(root.delete(url))).toBe(204);
      expect([await statusOf(root.get(url)), await statusOf(root.delete(url))]).toEqual([404, 404]);
      const audit = await ok(root.get('/api/admin/audit-log?limit=4'));
      expect(audit.data).toMatchObject(
        ['delete', 'update', 'update', 'create'].map((verb) => ({
          action: `entry.${verb}`,
          resource_id: id,
        })),
      );
    },
  );

  it("answers 404 for an unknown type or id, and for another type's id", async () => {
    const [type, other] = [await define(), await define()];
    const foreign = await other.add();
    for (const id of [UNKNOWN_ID, 'nonsense', '%00', foreign]) {
      const answers = [type.get(`/${id}`), type.put(id, {}), type.delete(id)];
      expect(await Promise.all(answers.map(statusOf))).toEqual([404, 404, 404]);
    }
    expect(await statusOf(new TestType(suite.root, 'a%00b').post({}))).toBe(404);
  });

  it('names every bad field at once, and writes nothing', async () => {
    const type = await define([
      field('title', 'text', { required: true }),
      field('n', 'number'),
      field('day', 'date'),
    ]);
    await expectRefused(
      type.post({ n: '1', day: '2023-02-29', other: 1 }),
      422,
      'n',
      'day',
      'other',
      'title',
    );
    await expectRefused(type.post([]), 422, 'data');
    for (const number of ['1e999', '9007199254740993']) {
      await expectRefused(
        suite.root.post(type.url, `{"data":{"title":"a","n":${number}}}`),
        422,
        'n',
      );
    }
    expect(await type.count()).toBe(0);
    await expectRefused(type.put(await type.add({ title: 'a' }), { title: null }), 422, 'title');
  });

  it('treats names that mean something to JavaScript or SQL as any other', async () => {
    const odd = JSON.parse('{"__proto__":{"a":1},"constructor":{"prototype":2},"b":1,"a":2}');
    const type = await define([
      field('constructor', 'text', { required: true, unique: true }),
      field('toString'),
      field('select', 'json', { default: odd }),
    ]);
    await expectRefused(type.post({}), 422, 'constructor');
    await expectRefused(
      type.post(JSON.parse('{"constructor":"a","__proto__":{}}')),
      422,
      '__proto__',
    );
    const id = await type.add({ constructor: 'a' });
    expect(JSON.stringify(await type.data(id))).toBe(
      JSON.stringify({ constructor: 'a', select: odd }),
    );
    expect(await type.ids('?filters[constructor]=a')).toEqual([id]);
    expect(await type.ids('?filters[toString]=a')).toEqual([]);
  });

  it.each([false, true])('keeps and filters every type of value (indexed: %s)', async (indexed) => {
    const type = await define(Object.keys(SAMPLES).map((name) => field(name, name, { indexed })));
    const [id] = await type.addMany([SAMPLES, { text: 'other', number: 1, boolean: true }, {}]);
    expect(await type.data(id!)).toEqual(SAMPLES);
    const filters = Object.entries(SAMPLES).map(
      ([name, value]) => `filters[${name}]=${encodeURIComponent(value)}`,
    );
    const respelled = [
      'filters[number]=0.00000015',
      'filters[datetime]=2030-01-31T10:30:00%2B01:00',
    ];
    for (const filter of [...filters, ...respelled, filters.join('&')]) {
      expect([filter, await type.ids(`?${filter}`)]).toEqual([filter, [id]]);
    }
    expect(await type.ids('?filters[text]=other&filters[boolean]=false')).toEqual([]);

    await ok(type.put(id!, { uid: 'moved' }));
    expect([
      await type.count('?filters[uid]=a-slug'),
      await type.count('?filters[uid]=moved'),
    ]).toEqual([0, 1]);
  });

  it.each([
    ['filters[other]=1', 'filters[other]'],
    ['filters[n]=one', 'filters[n]'],
    ['filters[n]=1&filters[n]=2', 'filters[n]'],
    ['filters[n][over]=1', 'filters[n][over]'],
    ['filters[_status]=draft', 'filters[_status]'],
    ['filters=1', 'filters'],
    ['limit=-1', 'limit'],
    ['populate=n', 'populate'],
    ['populate=a&populate=b', 'populate'],
    ['cursor=abc', 'cursor'],
  ])('refuses the query %s', async (query, named) => {
    await expectRefused((await define([field('n', 'number')])).get(`/cursor?${query}`), 422, named);
  });

  it('pages newest first, within a bulk too', async () => {
    const type = await define();
    const newestFirst = (await type.addMany(times(1000, () => ({})))).reverse();
    expect(await type.ids()).toEqual(newestFirst.slice(0, 25));
    expect(await type.ids('?limit=9999&offset=10')).toEqual(newestFirst.slice(10, 210));
    expect(await type.ids(`?offset=${'9'.repeat(30)}`)).toEqual([]);
    expect(await ok(suite.root.get(`${SCHEMAS}/${type.name}/stats`))).toEqual({ rows: 1000 });
  });

  it('neither repeats nor skips an entry under a cursor while others write', async () => {
    const type = await define();
    const newestFirst = (await type.addMany(times(12, () => ({})))).reverse();
    const pages = [];
    for (let cursor = ''; cursor !== null;) {
      const page = await ok(type.get(`/cursor?limit=4&cursor=${cursor}`));
      pages.push(idsOf(page.data));
      await type.add();
      await ok(type.delete(page.data.at(-1).id));
      cursor = page.next_cursor;
    }
    expect(pages).toEqual([0, 4, 8].map((at) => newestFirst.slice(at, at + 4)));
  });

  it('creates all of a bulk or none', async () => {
    const type = await define([field('slug', 'uid', { unique: true })]);
    await expectRefused(type.bulk([{ slug: 'a' }, { slug: 1 }]), 422, 'items.1.slug');
    await expectRefused(
      type.bulk([{ slug: 'a' }, { slug: 'b' }, { slug: 'a' }]),
      409,
      'items.2.slug',
    );
    await expectRefused(type.bulk(times(1001, () => ({}))), 422, 'items');
    expect(await type.count()).toBe(0);
    expect(await type.addMany([{ slug: 'a' }, {}, { slug: null }, { slug: null }])).toHaveLength(4);
  });

  it('replays a large bulk under its key, and refuses a different one', async () => {
    const type = await TestType.define(suite.root);
    const send = (last: string) => {
      const items = times(20, (at) => ({ title: (at < 19 ? 'a' : last).padStart(4096, 'a') }));
      return suite.root.post(`${type.url}/bulk`, { items }, { key: 'import' });
    };
    const first = await ok(send('a'));

    expect(await send('b')).toMatchObject({ status: 422 });
    expect(await send('a')).toMatchObject({
      headers: { 'idempotency-replayed': 'true' },
      body: first,
    });
    expect(await type.count()).toBe(20);
  });

  it('keeps a value unique, however long, until its entry lets it go', async () => {
    const type = await define([field('title', 'text', { unique: true })], {
      with_soft_delete: true,
    });
    const title = randomBytes(100_000).toString('hex');
    const [first, second] = [await type.add({ title }), await type.add({ title: `${title}!` })];
    await expectRefused(type.post({ title }), 409, 'title');
    await expectRefused(type.put(second, { title }), 409, 'title');
    await ok(type.put(first, { title }));
    await ok(type.delete(first));
    await ok(type.put(second, { title }));
    await type.add({ title: `${title}!` });
  });

  it('finds nothing for a text that a field could never hold', async () => {
    const type = await define([
      field('email', 'email', { unique: true }),
      field('url', 'url'),
      field('uid', 'uid'),
    ]);
    await type.add({ email: 'bob@example.com', url: 'https://example.com', uid: 'bob' });
    for (const filter of ['[email]=bob', '[url]=example', '[uid]=b%20b', '[uid]=']) {
      expect(await type.ids(`?filters${filter}`)).toEqual([]);
    }
  });

  it('keeps a large number that survives as written, and refuses one that would not', async () => {
    const type = await define([field('n', 'number'), field('j', 'json')]);
    for (const n of [6.02e23, 1e20, -1e300]) {
      const id = await type.add({ n, j: { a: [n] } });
      expect(await type.data(id)).toEqual({ n, j: { a: [n] } });
      expect(await type.ids(`?filters[n]=${encodeURIComponent(n)}`)).toEqual([id]);
    }
    const changed = '{"data":{"n":9007199254740993,"j":{"a":[100000000000000000001]}}}';
    await expectRefused(suite.root.post(type.url, changed), 422, 'n', 'j');
    await expectRefused(type.get('?filters[n]=9007199254740993'), 422, 'filters[n]');
  });
});
