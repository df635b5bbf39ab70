import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { ok } from '../support/api-client.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import {
  SCHEMAS,
  TestType,
  auditedActions,
  belongsTo,
  expectRefused,
  field,
  manyToMany,
  statusOf,
  times,
} from './support.js';

describe.each(inThisRun(ENGINES))('soft delete, revisions and drafts on %s', (engine) => {
  const suite = useCms(engine);
  const define = (fields?: object[], options?: object) =>
    TestType.define(suite.root, fields, options);

  it('keeps a softly deleted entry in the database and out of every read', async () => {
    const type = await define([field('title', 'text', { indexed: true })], {
      with_soft_delete: true,
    });
    const id = await type.add({ title: 'kept' });
    await ok(type.delete(id));
    const answers = [
      type.get(`/${id}`),
      type.get(`/${id}/revisions`),
      type.put(id, {}),
      type.delete(id),
    ];
    expect(await Promise.all(answers.map(statusOf))).toEqual([404, 404, 404, 404]);
    expect([await type.ids(), await type.ids('?filters[title]=kept'), await type.count()]).toEqual([
      [],
      [],
      0,
    ]);
    const rows = await suite.database.query(`select data from entries where id = '${id}'`);
    expect(rows).toEqual([{ data: '{"title":"kept"}' }]);
  });

  it('keeps a revision before each update, and restores one as an update', async () => {
    const type = await define([field('title', 'text', { unique: true }), field('body')]);
    const [id, other] = [await type.add({ title: 'one' }), await type.add()];
    await ok(type.put(id, { title: 'two', body: 'b' }));
    await ok(type.put(id, { title: 'three' }));
    const [second, first] = await ok(type.get(`/${id}/revisions`));
    expect(first).toEqual({
      id: first.id,
      entry_id: id,
      version: 1,
      kind: 'update',
      changed_fields: ['title', 'body'],
      saved_by: null,
      saved_by_id: null,
      author: 'root@example.com',
      author_id: expect.any(String),
      data: { title: 'one' },
      created_at: expect.any(String),
    });

    expect((await ok(type.act(id, `revisions/${first.id}/restore`))).data).toEqual({
      title: 'one',
    });
    expect(await ok(type.get(`/${id}/revisions`))).toMatchObject([
      { data: { title: 'three' } },
      second,
      first,
    ]);
    expect(await statusOf(type.act(other, `revisions/${first.id}/restore`))).toBe(404);
    await ok(type.put(other, { title: 'two' }));
    await expectRefused(type.act(id, `revisions/${second.id}/restore`), 409, 'title');
  });

  const increment = (type: TestType, id: string, ...amounts: object[]) => {
    const operations = amounts.map((data) => ({ op: 'increment', type: type.name, id, data }));
    return ok(suite.root.post('/api/v1/batch', { operations }));
  };
  const PRODUCT = [field('title'), field('body'), field('stock', 'number')];

  it('restores no stock that has been sold since, unless the field is named', async () => {
    const products = await define(PRODUCT);
    const id = await products.add({ title: 'old', stock: 10 });
    await ok(products.put(id, { title: 'new' }));
    await increment(products, id, { stock: -10 });
    await ok(products.change([field('title'), field('left', 'number', { renamed_from: 'stock' })]));
    const first = `revisions/${(await ok(products.get(`/${id}/revisions`))).at(-1).id}`;
    expect((await ok(products.get(`/${id}/${first}`))).incremented_fields).toEqual(['left']);
    const restore = (body?: object) => products.act(id, `${first}/restore`, body);

    expect((await ok(restore())).data).toEqual({ title: 'old', left: 0 });
    await ok(products.put(id, { title: 'newer' }));
    expect((await ok(restore({ fields: ['left'] }))).data).toEqual({ title: 'newer', left: 10 });
    for (const fields of [[], ['stock'], 'left'])
      await expectRefused(restore({ fields }), 422, 'fields');
  });

  it('stores only what changed, and reads a revision whole past a thousand later ones', async () => {
    const products = await define(PRODUCT);
    const body = 'x'.repeat(20_000);
    const id = await products.add({ body, stock: 0 });
    for (let batch = 0; batch < 11; batch++)
      await increment(products, id, ...times(100, () => ({ stock: 1 })));
    const [{ most }] = await suite.database.query(
      `select max(length(data) + length(links)) as most from entry_revisions where entry_id = '${id}'`,
    );
    expect(most).toBeLessThan(20);
    const oldest = await ok(products.get(`/${id}/revisions?offset=1098`));
    expect(oldest.map(({ data }) => data)).toEqual([
      { body, stock: 1 },
      { body, stock: 0 },
    ]);
  });

  it('reads every revision as the entry was, after any updates', async () => {
    const tags = await define();
    const targets = await tags.addMany([{}, {}, {}]);
    const type = await define([
      field('a'),
      field('b', 'json'),
      belongsTo('one', tags),
      manyToMany('many', tags),
    ]);
    const update = fc.record(
      {
        a: fc.constantFrom(null, '', 'x'),
        b: fc.constantFrom(null, [], [[]], { a: [1] }),
        one: fc.constantFrom(null, ...targets),
        many: fc.shuffledSubarray(targets),
      },
      { requiredKeys: [] },
    );
    const id = await type.add();
    const states = new Map([[1, { data: { one_id: null }, many: [] as string[] }]]);
    let many: string[] = [];
    for (const changes of fc.sample(update, { seed: 1, numRuns: 25 })) {
      const { version, data } = await ok(type.put(id, changes));
      many = changes.many ?? many;
      states.set(version, { data, many });
    }
    const revisions = await ok(type.get(`/${id}/revisions`));
    expect(revisions).toHaveLength(states.size - 1);
    for (const revision of revisions) {
      const { links } = await ok(type.get(`/${id}/revisions/${revision.id}`));
      expect({ data: revision.data, many: links.many }).toEqual(states.get(revision.version));
    }
  });

  it('reads a revision that was stored whole beside later ones, and keeps as many as is set', async () => {
    const type = await define(PRODUCT);
    const id = await type.add({ title: 'a', body: 'b' });
    for (const title of ['b', 'c']) await ok(type.put(id, { title }));
    await suite.database.query(
      `update entry_revisions set format = 1, data = '{"title":"whole"}' where entry_id = '${id}' and version = 1`,
    );
    const kept = async () => (await ok(type.get(`/${id}/revisions`))).map(({ data }) => data);
    expect(await kept()).toEqual([{ title: 'b', body: 'b' }, { title: 'whole' }]);

    const capped = await suite.replica({ env: { MAX_REVISIONS_PER_ENTRY: '2' } });
    await ok(type.as(suite.root.on(capped)).put(id, { body: 'c' }));
    expect(await kept()).toEqual([
      { title: 'c', body: 'b' },
      { title: 'b', body: 'b' },
    ]);
  });

  it('makes no version, revision or event of a write that changes nothing', async () => {
    const tags = await define();
    const tag = await tags.add();
    const type = await define([...PRODUCT, manyToMany('tags', tags)], { with_draft_publish: true });
    const data = { title: 'a', stock: 1, tags: [tag], _status: 'published' };
    const created = await ok(type.post(data));
    const { id } = created;
    expect(await ok(type.put(id, data))).toEqual(created);
    await ok(type.act(id, 'relations/tags', { ids: [tag] }));
    await increment(type, id, { stock: 0 });
    expect(await ok(type.act(id, 'draft', { data }))).toMatchObject(created);
    await ok(type.act(id, 'publish'));
    expect(await ok(type.get(`/${id}`))).toEqual(created);

    const draft = () => ok(type.act(id, 'draft', { data: { title: 'b' } }));
    expect(await draft()).toEqual(await draft());
    expect(await ok(type.get(`/${id}/revisions`))).toEqual([]);
    expect(await auditedActions(suite, id)).toEqual(['entry.create', 'entry.save_draft']);
  });

  it('shows drafts to editors who ask, and never to viewers', async () => {
    const type = await define(undefined, { with_draft_publish: true });
    const viewer = await suite.cms.addUser(suite.root, 'viewer');
    const viewed = type.as(viewer);
    const id = await type.add({ title: 'public' });
    expect(await viewed.data(id)).toEqual({ title: 'public', _status: 'published' });

    expect(await statusOf(type.act(id, 'unpublish'))).toBe(204);
    const drafts = '?filters[_status]=draft';
    expect([await type.ids(), await type.ids(drafts)]).toEqual([[], [id]]);
    expect([await viewed.ids(drafts), await viewed.count(drafts)]).toEqual([[], 0]);
    expect([
      await statusOf(viewed.get(`/${id}`)),
      await statusOf(viewed.get(`/${id}/revisions`)),
    ]).toEqual([404, 404]);
    expect(await ok(viewer.get(`${SCHEMAS}/${type.name}/stats`))).toEqual({ rows: 0 });

    await ok(type.put(id, { title: 'secret' }));
    await ok(type.put(id, { title: 'final' }));
    await ok(type.act(id, 'publish'));
    expect([await viewed.ids(), await ok(viewed.get(`/${id}/revisions`))]).toEqual([[id], []]);
    expect(await statusOf(viewed.get(`/${await type.add({ _status: 'draft' })}`))).toBe(404);
  });

  it('has no drafts in a type that does not ask for them', async () => {
    const type = await define();
    await expectRefused(type.post({ _status: 'draft' }), 422, '_status');
    await expectRefused(type.act(await type.add(), 'unpublish'), 422, '_status');
  });

  it('refuses a page of entries or revisions that is too large, and serves a smaller one', async () => {
    const type = await define([field('title'), field('count', 'number')]);
    const [id] = await type.addMany(times(9, () => ({ title: 'grow' })));
    for (let count = 0; count < 9; count++) await ok(type.put(id!, { count }));
    const size = 8_000_000;
    const text = engine === 'sqlite' ? `hex(zeroblob(${size / 2}))` : `repeat('0', ${size})`;
    await suite.database.query(
      `update entries set data = '{"title":"' || ${text} || '"}' where data like '{"title":"grow"%'`,
    );

    for (const path of ['', `/${id}/revisions`]) {
      await expectRefused(type.get(path), 422, 'limit');
      for (const query of ['limit=1', 'offset=8']) {
        const page = await ok(type.get(`${path}?${query}`));
        expect(page.map(({ data }) => data.title.length)).toEqual([size]);
      }
    }
  });
});
