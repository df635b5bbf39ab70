import { describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { TestType, belongsTo, expectConflict, expectRefused, field } from './support.js';
import { idsOf, manyToMany, times } from './support.js';

/** Parsed, each of these takes over 20 MB. */
const DENSE = `[${times(340_000, () => '{}').join(',')}]`;

const regex = (pattern: string) => ({ validation: [{ rule: 'regex', params: { pattern } }] });

describe.each(inThisRun(ENGINES))('large content on %s, in a heap of 192 MB', (engine) => {
  const suite = useCms(engine, { nodeArgs: ['--max-old-space-size=192'] });
  const define = (fields?: object[], options?: object) =>
    TestType.define(suite.root, fields, options);

  /** An answer that the test doesn't parse either. */
  async function textOf(path: string) {
    const answer = await fetch(suite.cms.apiUrl + path, { headers: suite.root.headers });
    const text = await answer.text();
    expect([answer.status, ...answer.headers]).toEqual(
      expect.arrayContaining([
        200,
        ['content-type', 'application/json; charset=utf-8'],
        ['content-length', String(Buffer.byteLength(text))],
      ]),
    );
    return JSON.parse(text.replaceAll(DENSE, '"dense"'));
  }

  it('refuses a URL with a huge host, as a value, a default or an allowed value', async () => {
    const host = times(300_000, (at) => String.fromCharCode(0x4e00 + (at % 20_000))).join('');
    const url = `https://${host}/`;
    const type = await define([field('link', 'url')]);
    expect((await type.post({ link: url })).body.errors).toEqual([
      { field: 'link', code: 'too_long', message: 'link must be a URL of at most 64 KiB' },
    ]);
    const validation = [{ rule: 'enum', params: { values: [url] } }];
    const change = (more: object) => type.change([field('link', 'url', more)]);
    await expectRefused(change({ validation }), 422, 'fields.0.validation.0');
    await expectRefused(change({ default: url.slice(0, 5000) }), 422, 'fields.0.default');
  });

  it('lists, populates, changes and restores dense JSON that would not fit parsed', async () => {
    const options = { with_draft_publish: true };
    const type = await define([field('tree', 'json')], options);
    const ids = await type.addMany(times(15, () => ({ tree: 'grow' })));
    await suite.database.query(
      `update entries set data = '{"tree":${DENSE}}' where data = '{"tree":"grow"}'`,
    );
    const added = field('label', 'text', { required: true, default: 'é😀' });
    await ok(type.change([field('tree', 'json', { required: true }), added], options));

    const data = { tree: 'dense', label: 'é😀', _status: 'published' };
    expect(await textOf(type.url)).toMatchObject(ids.toReversed().map((id) => ({ id, data })));
    const shelf = await define([manyToMany('trees', type)]);
    const entry = `${shelf.url}/${await shelf.add({ trees: ids })}`;
    const populated = await textOf(`${entry}?populate=trees`);
    expect(populated.data.trees).toEqual(ids.map((id) => ({ id, ...data })));
    expect(idsOf((await textOf(`${entry}/relations/trees`)).data)).toEqual(ids);

    await ok(type.put(ids[0]!, { tree: 1 }));
    const [revision] = await textOf(`${type.url}/${ids[0]}/revisions`);
    expect(revision.data).toEqual(data);
    await ok(type.act(ids[0]!, `revisions/${revision.id}/restore`));
    expect((await textOf(`${type.url}/${ids[0]}`)).data).toEqual(data);
  });

  it('pages and filters large entries among small ones', async () => {
    const type = await define([field('body'), field('even', 'boolean')]);
    const ids: string[] = [];
    for (let at = 0; at < 6; at++) {
      ids.unshift(await type.add({ body: '€'.repeat(at % 3 ? 300_000 : 1), even: at % 2 === 0 }));
    }
    const first = await ok(type.get('/cursor?limit=4'));
    const second = await ok(type.get(`/cursor?limit=4&cursor=${first.next_cursor}`));
    expect([...idsOf(first.data), ...idsOf(second.data)]).toEqual(ids);
    expect(await type.ids('?filters[even]=true')).toEqual([ids[1], ids[3], ids[5]]);
  });

  it('populates more links than one query reads, in their order', async () => {
    const tags = await define([]);
    const all = await tags.addMany(times(1000, () => ({})));
    const posts = await define([manyToMany('tags', tags)]);
    const lists = times(6, (at) => [...all.slice(at), ...all.slice(0, at)]);
    await posts.addMany(lists.map((list) => ({ tags: list })));
    const page = await ok(posts.get('?populate=tags'));
    expect(page.map(({ data }) => idsOf(data.tags))).toEqual(lists.toReversed());
  });

  it('lets no update grow an entry past 8 MiB', async () => {
    const type = await define([field('a'), field('b')]);
    const id = await type.add();
    const text = engine === 'sqlite' ? 'hex(zeroblob(4200000))' : `repeat('0', 8400000)`;
    await suite.database.query(
      `update entries set data = '{"a":"' || ${text} || '","b":"old"}' where id = '${id}'`,
    );
    await expectRefused(type.put(id, { b: 'longer' }), 422, 'data');
    expect((await ok(type.put(id, { b: 'new' }))).data.b).toBe('new');
  });

  it('indexes a bulk in batches, and undoes them all for one taken value', async () => {
    const indexed = times(20, (at) => field(`f${at}`, 'number', { indexed: true, default: at }));
    const padding = field('padding', 'text', { default: 'x'.repeat(5000) });
    const type = await define([field('n', 'number', { unique: true }), padding, ...indexed]);
    await type.add({ n: 299 });
    await expectRefused(type.bulk(times(300, (n) => ({ n }))), 409, 'items.299.n');
    await type.addMany(times(299, (n) => ({ n })));
    for (const query of ['', '?filters[f0]=0', '?filters[f19]=19']) {
      expect(await type.count(query)).toBe(300);
    }
  });

  it('changes a type across slices, whatever each entry holds under the new name', async () => {
    const kept = field('kept', 'json');
    const type = await define([kept, field('state')], { with_draft_publish: true });
    const kinds = [
      [{}, { state: 'new' }],
      [{ kept: '😀' }, { kept: '😀', state: 'new' }],
      [{ kept: { state: 1 } }, { kept: { state: 1 }, state: 'new' }],
      [
        { state: null, kept: 1 },
        { state: 'new', kept: 1 },
      ],
      [{ state: 'old' }, { state: 'old' }],
    ];
    const [oldest] = await type.addMany(times(1000, (at) => kinds[at % 5]![0]!));
    await type.addMany(times(1000, (at) => kinds[at % 5]![0]!));
    const draft = await type.add({ _status: 'draft' });
    const change = (more: object) =>
      type.change([kept, field('state', 'text', { required: true, default: 'new', ...more })], {
        with_draft_publish: true,
      });

    await ok(type.put(oldest!, { state: 'too long' }));
    const validation = [{ rule: 'max', params: { max: 3 } }];
    await expectConflict(change({ validation }), new RegExp(oldest!));
    expect(await type.count('?filters[state]=new')).toBe(0);

    await ok(change({ indexed: true }));
    expect(await type.count('?filters[state]=new')).toBe(1599);
    expect(await type.data(draft)).toEqual({ state: 'new', _status: 'draft' });
    const newest = (await ok(type.get('?limit=5'))).reverse();
    expect(newest.map(({ data }) => JSON.stringify(data))).toEqual(
      kinds.map(([, data]) => JSON.stringify({ ...data, _status: 'published' })),
    );
  });

  it('cascades across batches, and through the links of a removed field', async () => {
    const authors = await define([]);
    const author = await authors.add();
    const posts = await define([
      belongsTo('author', authors, { required: true, on_delete: 'cascade' }),
    ]);
    await posts.addMany(times(1000, () => ({ author })));
    const post = await posts.add({ author });
    const notes = await define([
      belongsTo('post', posts, { required: true, on_delete: 'cascade' }),
    ]);
    const note = await notes.add({ post });
    await ok(notes.change([]));

    await ok(authors.delete(author));

    expect(await posts.count()).toBe(0);
    await ok(notes.change([belongsTo('post', posts)]));
    expect(await notes.data(note)).toEqual({ post_id: null });
  });

  it('judges costly patterns, which run on a thread, as it does others', async () => {
    const folding = regex('(?i)^[а-я]+$');
    const long = regex('^a{1,500}');
    const type = await define([
      field('a', 'text', long),
      field('b', 'text', long),
      field('c', 'text', folding),
    ]);
    const text = 'a'.repeat(8000);
    await type.add({ a: text, c: 'Привет' });
    await expectRefused(type.post({ a: `b${text}`, c: 'Hello' }), 422, 'a', 'c');
    // The matches of one entry share their budget.
    await expectRefused(type.post({ a: text, b: text }), 422, 'b');
    const huge = field('a', 'text', regex(`(${'a'.repeat(100)}){1000}`));
    await expectRefused(type.change([huge]), 422, 'fields.0.validation.0');
  });

  it("bounds a tenant's definitions in all", async () => {
    await ok(suite.root.post('/api/admin/tenants', { slug: 'wordy', name: 'Wordy' }));
    const admin = suite.root.inTenant('wordy');
    const validation = [{ rule: 'enum', params: { values: ['a'.repeat(1_000_000)] } }];
    const fields = [field('a', 'text', { validation })];
    for (let made = 0; made < 7; made++) await TestType.define(admin, fields);
    const last = await TestType.define(admin, fields);
    await expectRefused(new TestType(admin).change(fields), 422, 'fields');
    await ok(last.change([...fields, field('b')]));
  });
});
