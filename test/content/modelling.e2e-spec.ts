import { beforeAll, describe, expect, it } from '@jest/globals';
import { ok, type ApiClient } from '../support/api-client.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { multipart } from '../support/multipart.js';
import { SCHEMAS, TestType, UNKNOWN_ID, belongsTo, field, manyToMany, times } from './support.js';
import { editorKey, expectConflict, expectRefused, statusOf } from './support.js';

const COMPONENTS = '/api/admin/components';
const DRAFTS = { with_draft_publish: true };
const REQUIRED = { required: true };
const SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>';
const DIRTY = '<p onclick="run()">Hi<script>run()</script></p>';
const CLEAN = '<p>Hi</p>';

const one = (name: string, component: string, more = {}) =>
  field(name, 'component', { component, ...more });
const blocks = (name: string, ...components: string[]) => field(name, 'blocks', { components });
const html = (name: string, more = {}) => field(name, 'rich_text', { format: 'html', ...more });
const renamed = (from: string, to: object) => ({ ...to, renamed_from: from });

describe.each(inThisRun(ENGINES))('modelling on %s', (engine) => {
  const suite = useCms(engine);
  let viewer: ApiClient;
  let count = 0;

  const define = (fields: object[], options = {}) => TestType.define(suite.root, fields, options);
  const change = (name: string, fields: object[]) => suite.root.post(COMPONENTS, { name, fields });
  const component = async (...fields: object[]): Promise<string> =>
    (await ok(change(`part_${++count}`, fields))).name;
  const revisionsOf = (type: TestType, id: string) => ok(type.get(`/${id}/revisions`));
  const restoreLast = async (type: TestType, id: string) =>
    type.act(id, `revisions/${(await revisionsOf(type, id))[0].id}/restore`);
  const deleteFile = (id: string) => statusOf(suite.root.delete(`/api/v1/media/${id}`));

  async function upload(filename = 'a.svg', content = SVG) {
    const form = multipart(['file', { filename, content }]);
    return (await ok(suite.root.post('/api/v1/media', form.body, form)))[0];
  }

  beforeAll(async () => {
    viewer = await editorKey(suite, { roles: ['viewer'] });
  });

  describe('a definition', () => {
    it.each<[string, object]>([
      ['component', field('a', 'component')],
      ['component', one('a', 'nothing')],
      ['components', blocks('a')],
      ['multiple', field('a', 'json', { multiple: true })],
      ['unique', field('a', 'text', { multiple: true, unique: true })],
      ['format', field('a', 'text', { format: 'html' })],
      ['accept', field('a', 'media', { accept: ['pictures'] })],
      ['from', field('a', 'uid', { from: 'nothing' })],
      ['from', field('a', 'uid', { from: 'secret' })],
      ['default', field('a', 'integer', { default: 1.5 })],
      ['via', belongsTo('a', { name: 'own' }, { relation_type: 'has_many', via: 'secret' })],
    ])('is refused at %s, in case %#', async (property, bad) => {
      const fields = [bad, field('secret', 'text', { private: true })];
      await expectRefused(
        new TestType(suite.root, 'own').change(fields),
        422,
        `fields.0.${property}`,
      );
    });

    it('of a component has no cycle, and a stated depth', async () => {
      const chain = [await component()];
      for (let depth = 2; depth <= 5; depth++) chain.unshift(await component(one('in', chain[0]!)));
      const [outer, inner] = [chain[0]!, chain[4]!];

      const tooDeep = await change('sixth', [blocks('in', outer)]);
      expect(tooDeep.body.errors).toMatchObject([{ code: 'too_deep' }]);
      expect(tooDeep.body.error).toContain(['sixth', ...chain].join(' > '));
      await expectRefused(change(inner, [one('in', await component())]), 422, 'fields');
      await expectRefused(change(inner, [blocks('up', outer)]), 422, 'fields.0.components');
      await expectRefused(change('self', [one('me', 'self')]), 422, 'fields.0.component');
      await expectRefused(change(inner, [field('_type')]), 422, 'fields.0.name');
      await expectRefused(
        change(inner, [field('a', 'uid', { unique: true })]),
        422,
        'fields.0.unique',
      );
    });

    it('of a component is read, sent back, counted and deleted as a type is', async () => {
      const name = await component(field('text', 'text', { label: 'Text', help: 'Keep it short' }));
      const type = await define([blocks('body', name)]);
      await type.addMany([{ body: [{ _type: name }] }, { body: [] }]);
      const url = `${COMPONENTS}/${name}`;

      const read = await ok(suite.root.get(url));
      expect(read).toMatchObject({ fields: [{ label: 'Text' }], used_by: { types: [type.name] } });
      expect((await ok(suite.root.post(COMPONENTS, read))).version).toBe(2);
      expect(await statusOf(suite.root.with({ 'if-match': '"1"' }).post(COMPONENTS, read))).toBe(
        412,
      );
      expect(await ok(suite.root.get(`${url}/stats`))).toEqual({ rows: 1 });
      await expectConflict(suite.root.delete(url), /body uses the component/);
      await ok(type.change([]));
      await ok(suite.root.delete(url));
    });

    it('of a component is told to a limited role only through the fields that it may see', async () => {
      const [shown, masked] = [await component(), await component()];
      const type = await define([one('shown', shown), one('masked', masked)]);
      await define([one('shown', shown)]);
      const rule = {
        role: 'intern',
        schema_name: type.name,
        actions: ['read'],
        field_mask: ['masked'],
      };
      await ok(suite.root.post('/api/admin/permissions', rule));
      const intern = await suite.cms.addUser(suite.root, 'intern');

      expect(await ok(intern.get(COMPONENTS))).toMatchObject([
        { name: shown, used_by: { types: [type.name] } },
      ]);
      expect(await statusOf(intern.get(`${COMPONENTS}/${masked}`))).toBe(404);
    });

    it('keeps format, single and preview_url where it leaves them out', async () => {
      const settings = { single: true, preview_url: 'https://example.com/{id}?token={token}' };
      const type = await define([html('body')], settings);
      const plain = field('body', 'rich_text');
      expect(await ok(type.change([plain]))).toMatchObject({ ...settings, fields: [html('body')] });
      expect(
        (await ok(type.change([{ ...plain, format: null }]))).fields[0].format,
      ).toBeUndefined();
      for (const preview_url of ['javascript:run()', 'https://{title}/']) {
        await expectRefused(type.change([], { preview_url }), 422, 'preview_url');
      }
    });

    it('keeps the other side of a relation in step with it', async () => {
      const people = await define([]);
      const posts = await define([belongsTo('author', people)]);
      await ok(
        people.change([belongsTo('posts', posts, { relation_type: 'has_many', via: 'author' })]),
      );

      await expectRefused(people.post({ posts: [] }), 422, 'posts');
      await expectConflict(posts.change([]), /other side/);
      await ok(posts.change([renamed('author', belongsTo('writer', people))]));
      expect((await ok(suite.root.get(`${SCHEMAS}/${people.name}`))).fields[0].via).toBe('writer');
    });
  });

  describe('a nested value', () => {
    it('is stored with its defaults, and refused with the path of each fault', async () => {
      const link = await component(field('url', 'url', REQUIRED));
      const hero = await component(
        field('size', 'integer', { default: 2 }),
        field('image', 'media', { accept: ['image'] }),
        one('links', link, { multiple: true }),
      );
      const type = await define([blocks('body', hero, link), one('more', link)]);
      const url = 'https://example.com/';
      const id = await type.add({
        body: [{ links: [{ url: ` ${url}` }], _type: hero }],
        more: { url },
      });
      const data = { body: [{ _type: hero, links: [{ url }], size: 2 }], more: { url } };
      expect(await type.data(id)).toEqual(data);
      expect((await ok(type.put(id, await type.data(id)))).version).toBe(1);

      const body = [
        { _type: 'other' },
        null,
        { _type: hero, size: 1.5, links: [{}], constructor: 1 },
      ];
      const paths = ['0._type', '1', '2.size', '2.links.0.url', '2.constructor'];
      await expectRefused(
        type.post({ body, more: [] }),
        422,
        ...paths.map((at) => `body.${at}`),
        'more',
      );
      expect((await type.post({ body })).body.errors[0].message).toContain(`${hero}, ${link}`);
      const files = [UNKNOWN_ID, (await upload('a.txt', 'text')).id, (await upload()).id];
      const items = [{ body: files.map((image) => ({ _type: hero, image })) }];
      await expectRefused(type.bulk(items), 422, 'items.0.body.0.image', 'items.0.body.1.image');
    });

    it('has stated limits', async () => {
      const row = await component(field('cells', 'integer', { multiple: true }));
      const wordy = await component(field('text', 'text', { default: 'a'.repeat(30_000) }));
      const type = await define([blocks('body', row, wordy)]);
      const rows = (many: number, cells: number) => ({
        body: times(many, () => ({ _type: row, cells: times(cells, (at) => at) })),
      });
      await type.add(rows(5, 999));
      await expectRefused(type.post(rows(1, 1001)), 422, 'body.0.cells');
      await expectRefused(type.post(rows(5, 1000)), 422, 'body');
      await expectRefused(type.post({ body: times(1000, () => ({ _type: wordy })) }), 422, 'body');
    });

    it('is searched, and shows private and removed members to editors only', async () => {
      const fields = [html('text'), field('note', 'text', { private: true })];
      const quote = await component(...fields, field('old'));
      const section = await component(blocks('parts', quote));
      const type = await define([one('main', section)], { public_read: true });
      const part = { _type: quote, text: '<p>Vis<b>ible</b></p>', note: 'hush', old: 'bygone' };
      const id = await type.add({ main: { parts: [part] } });
      await ok(type.put(id, { main: { parts: [part, part] } }));
      const anonymous = type.as(suite.cms.anonymous);
      expect(await anonymous.ids('?q=bygone visible')).toEqual([id]);
      expect((await anonymous.data(id)).main.parts[0].old).toBe('bygone');

      await ok(change(quote, fields));
      await ok(type.put(id, await type.data(id)));
      expect((await type.data(id)).main.parts[0]).toEqual(part);
      expect([await anonymous.ids('?q=hush'), await anonymous.ids('?q=bygone')]).toEqual([[], []]);
      const reads = () =>
        Promise.all([
          anonymous.get(`/${id}`),
          ...['', `/${id}/revisions`].map((path) => type.as(viewer).get(path)),
        ]);
      for (const { text } of await reads()) {
        expect(text).toContain('ible');
        expect(text).not.toMatch(/hush|bygone/);
      }
      for (const later of [[field('main', 'json')], []]) {
        await ok(type.change(later));
        for (const { text } of await reads()) expect(text).not.toContain('hush');
      }
    });

    it('keeps the files and entries that it names from being deleted', async () => {
      const people = await define([], { with_soft_delete: true });
      const team = await component(
        belongsTo('lead', people),
        manyToMany('rest', people),
        field('logo', 'media'),
      );
      const type = await define([blocks('body', team)], { with_soft_delete: true });
      const [lead, other] = (await people.addMany([{}, {}])) as [string, string];
      const logo = (await upload()).id;
      const body = [{ _type: team, lead, rest: [other], logo }];
      await expectRefused(
        type.post({ body: [{ _type: team, rest: [logo] }] }),
        422,
        'body.0.rest.0',
      );
      const id = await type.add({ body: [{ ...body[0], lead: { id: lead } }] });
      await ok(type.change([renamed('body', blocks('page', team))]));

      expect((await ok(people.get(`/${lead}/dependents`))).data).toMatchObject([{ restricted: 1 }]);
      await expectConflict(people.delete(other), /used by 1 entry/);
      expect(await deleteFile(logo)).toBe(409);
      await ok(type.put(id, { page: [{ _type: team, lead }] }));
      await ok(people.delete(other));
      expect((await ok(restoreLast(type, id))).data.page).toEqual([{ ...body[0], rest: [] }]);

      await ok(type.delete(id));
      expect(await deleteFile(logo)).toBe(409);
      await ok(people.delete(lead));
      await expectRefused(type.act(id, 'undelete'), 409, 'page.0.lead');
      await ok(people.act(lead, 'undelete'));
      await ok(type.act(id, 'undelete'));
      await expectConflict(people.delete(lead), /used by/);
    });

    it('stops a cascade from taking what it names, and loses in a draft what is gone', async () => {
      const people = await define([]);
      const books = await define([belongsTo('by', people, { ...REQUIRED, on_delete: 'cascade' })]);
      const type = await define(
        [one('shelf', await component(manyToMany('books', books)))],
        DRAFTS,
      );
      const by = await people.add();
      const shelf = { books: [await books.add({ by })] };
      const id = await type.add({ shelf });
      await expectConflict(people.delete(by), /used by/);

      await ok(type.put(id, { shelf: null }));
      await ok(type.act(id, 'draft', { data: { shelf } }));
      const { data } = await ok(people.get(`/${by}/dependents`));
      expect(data).toContainEqual(expect.objectContaining({ schema_name: type.name, drafts: 1 }));
      await ok(people.delete(by));
      await ok(type.act(id, 'publish'));
      expect((await type.data(id)).shelf).toEqual({ books: [] });
    });
  });

  describe('a change of a component', () => {
    it('is checked against the entries of every type, and made in all or none', async () => {
      const seo = await component(field('title'));
      const [first, second] = [
        await define([one('seo', seo)]),
        await define([blocks('body', seo)]),
      ];
      const page = await first.add({ seo: { title: 'a' } });
      const entry_id = await second.add({ body: [{ _type: seo, title: 'b' }, { _type: seo }] });

      const name = renamed('title', field('name', 'text', REQUIRED));
      const refused = await change(seo, [name]);
      expect(refused).toMatchObject({ status: 409, body: { entry_id, schema_name: second.name } });
      expect(refused.body.error).toContain('body.1.name is required');
      expect(await first.data(page)).toEqual({ seo: { title: 'a' } });
      await expectConflict(second.change([blocks('body', await component())]), /body\.0\._type/);

      await ok(change(seo, [{ ...name, default: 'none' }]));
      expect((await second.data(entry_id)).body).toMatchObject([{ name: 'b' }, { name: 'none' }]);
      expect(await second.ids('?q=none')).toEqual([entry_id]);
      await expectRefused(first.post({ seo: { title: 'a' } }), 422, 'seo.title');
    });

    it('moves renamed values in entries, drafts, revisions and the bin', async () => {
      const pair = await component(field('a'), field('b'));
      const outer = await component(one('pairs', pair, { multiple: true }));
      const type = await define([one('top', outer)], { ...DRAFTS, with_soft_delete: true });
      const before = (a: string) => ({ top: { pairs: [{ a, b: 'other' }] } });
      const after = (b: string) => ({ top: { pairs: [{ b, a: 'other' }] } });
      const [id, binned] = (await type.addMany([before('first'), before('binned')])) as [
        string,
        string,
      ];
      await ok(type.put(id, before('live')));
      await ok(type.act(id, 'draft', { data: before('draft') }));
      await ok(type.delete(binned));

      const swap = [field('b', 'text', { id: 'a' }), field('a', 'text', { id: 'b' })];
      await ok(change(pair, swap));
      await ok(change(pair, swap));
      expect(await type.data(id)).toMatchObject(after('live'));
      expect(await type.data(id, '/draft')).toMatchObject(after('draft'));
      expect((await ok(restoreLast(type, id))).data).toMatchObject(after('first'));
      expect((await ok(type.act(binned, 'undelete'))).data).toMatchObject(after('binned'));
    });
  });

  describe('a list', () => {
    it('keeps its order, holds each item to the rules, and is filtered by its items', async () => {
      const validation = [{ rule: 'max', params: { max: 5 } }];
      const type = await define([
        field('tags', 'text', { multiple: true, validation }),
        field('sizes', 'number', { multiple: true }),
        field('gallery', 'media', { multiple: true }),
      ]);
      const file = (await upload()).id;
      const data = { tags: ['é"', 'red', 'red'], sizes: [1.5, 2], gallery: [file] };
      const [full, empty] = await type.addMany([data, { tags: [] }]);
      expect(await type.data(full!)).toEqual(data);
      await expectRefused(type.post({ tags: ['a', 'too long'], sizes: 1 }), 422, 'tags.1', 'sizes');

      const both = `[tags][in]=red&filters[tags][in]=${encodeURIComponent('é"')}`;
      for (const filter of ['[tags]=red', both, '[sizes]=1.5', `[gallery]=${file}`]) {
        expect(await type.ids(`?filters${filter}`)).toEqual([full]);
      }
      for (const filter of [
        `[tags][ne]=${encodeURIComponent('é"')}`,
        '[sizes][ne]=2',
        '[tags][null]=true',
      ]) {
        expect(await type.ids(`?filters${filter}`)).toEqual([empty]);
      }
      expect(await type.ids('?q=red')).toEqual([full]);
      await expectRefused(type.get('?sort=tags'), 422, 'sort');
      expect(await deleteFile(file)).toBe(409);
    });

    it('is made of a single value, and back where that loses nothing', async () => {
      const type = await define([field('tag')]);
      const id = await type.add({ tag: 'a' });
      await ok(type.change([field('tag', 'text', { multiple: true })]));
      expect(await type.data(id)).toEqual({ tag: ['a'] });
      const several = await type.add({ tag: ['a', 'b'] });
      await expectConflict(type.change([field('tag')]), /must be text/);
      await ok(type.delete(several));
      await ok(type.change([field('tag')]));
      expect(await type.data(id)).toEqual({ tag: 'a' });
    });
  });

  describe('HTML', () => {
    it('is sanitised by every route and at any depth, and other rich text is kept', async () => {
      const part = await component(html('text'), html('usual', { default: DIRTY }));
      const others = [field('plain', 'rich_text'), html('markdown', { format: 'markdown' })];
      const type = await define([html('body'), blocks('parts', part), ...others], DRAFTS);
      const kept = { plain: DIRTY, markdown: DIRTY };
      const data = { body: DIRTY, parts: [{ _type: part, text: DIRTY }], ...kept };
      const [a, b, c] = (await type.addMany([{}, {}, {}])) as [string, string, string];
      const operations = [{ op: 'update', type: type.name, id: c, data }];
      await ok(suite.root.post('/api/v1/batch', { operations }));
      await ok(type.put(a, data));
      await ok(type.act(b, 'draft', { data }));

      for (const path of [
        await type.add(data),
        ...(await type.addMany([data])),
        a,
        `${b}/draft`,
        c,
      ]) {
        const clean = { body: CLEAN, parts: [{ text: CLEAN, usual: CLEAN }], ...kept };
        expect(await type.data(path)).toMatchObject(clean);
      }
    });

    it('that is stored is sanitised once its field says so, and a revision keeps the rest', async () => {
      const type = await define([field('body', 'rich_text')], {
        ...DRAFTS,
        with_soft_delete: true,
      });
      const items = [{ body: DIRTY }, { body: DIRTY }, { body: CLEAN }];
      const [id, binned, clean] = (await type.addMany(items)) as [string, string, string];
      await ok(type.act(binned, 'draft', { data: { body: DIRTY + DIRTY } }));
      await ok(type.delete(binned));
      await expectConflict(type.change([html('body')]), /not sanitised, in a draft/);
      await ok(type.act(binned, 'undelete'));
      await ok(type.delete(`${binned}/draft`));
      await ok(type.delete(binned));

      await ok(type.change([html('body')]));
      expect((await type.data(id)).body).toBe(CLEAN);
      expect(await revisionsOf(type, id)).toMatchObject([{ data: { body: DIRTY } }]);
      expect(await revisionsOf(type.as(viewer), id)).toMatchObject([{ data: { body: CLEAN } }]);
      expect(await revisionsOf(type, clean)).toEqual([]);
      expect((await ok(restoreLast(type, id))).data.body).toBe(CLEAN);
      expect((await ok(type.act(binned, 'undelete'))).data.body).toBe(CLEAN);
    });

    it('is sanitised in the default of a field that leaves its format out', async () => {
      const type = await define([html('body')]);
      await ok(type.change([field('body', 'rich_text', { default: DIRTY })]));
      expect((await type.data(await type.add())).body).toBe(CLEAN);
    });

    it('is sanitised where a swap of names in a component moves it under a format', async () => {
      const fields = [html('a'), field('b', 'rich_text', { format: null })];
      const part = await component(...fields);
      const type = await define([one('main', part)]);
      const id = await type.add({ main: { a: CLEAN, b: DIRTY } });
      await ok(
        change(part, [
          { ...fields[0], id: 'b' },
          { ...fields[1], id: 'a' },
        ]),
      );
      expect((await type.data(id)).main).toEqual({ a: CLEAN, b: CLEAN });
      const [{ data }] = await revisionsOf(type.as(viewer), id);
      expect(data.main.a).toBe(CLEAN);
    });

    it('counts its pictures as used, and publishing names the private ones', async () => {
      const part = await component(html('text'));
      const type = await define([blocks('body', part)], DRAFTS);
      const { id: file, url } = await upload();
      const id = await type.add();
      await ok(
        type.act(id, 'draft', { data: { body: [{ _type: part, text: `<img src="${url}">` }] } }),
      );

      const listed = await ok(type.get(`/${id}/private-files`));
      expect(listed).toEqual([{ id: file, filename: 'a.svg', field: 'body.0.text' }]);
      expect((await type.act(id, 'publish')).headers['x-private-files']).toBe(file);
      expect(await deleteFile(file)).toBe(409);
      await ok(suite.root.patch(`/api/v1/media/${file}`, { public: true }));
      expect((await type.act(id, 'publish')).headers).not.toHaveProperty('x-private-files');
    });
  });

  it('lets a draft lack required values, until it is published in any way', async () => {
    const seo = await component(field('title', 'text', REQUIRED));
    const people = await define([]);
    const fields = [
      field('title', 'text', REQUIRED),
      one('seo', seo),
      belongsTo('by', people, REQUIRED),
    ];
    const type = await define(fields, { ...DRAFTS, with_soft_delete: true });
    const missing = ['title', 'seo.title', 'by'];
    const id = await type.add({ _status: 'draft', seo: {} });
    await ok(type.change([...fields, field('later', 'text', REQUIRED)]));
    await ok(type.change(fields));
    await ok(type.delete(id));
    await ok(type.act(id, 'undelete'));

    await expectRefused(type.act(id, 'publish'), 422, ...missing);
    await expectRefused(
      type.act(id, 'publish', { publish_at: '2999-01-01T00:00:00Z' }),
      422,
      ...missing,
    );
    await expectRefused(type.put(id, { _status: 'published' }), 422, ...missing);
    await ok(type.put(id, { _status: 'published', title: 'a', seo: null, by: await people.add() }));
    await expectRefused(type.put(id, { title: null }), 422, 'title');
    await ok(type.act(id, 'draft', { data: { title: null, seo: {}, by: null } }));
    await expectRefused(type.act(id, 'publish'), 422, ...missing);
  });

  it('sets published_at at the first publishing, and filters and sorts by it', async () => {
    const type = await define([field('title')], DRAFTS);
    const items = [{ _status: 'draft' }, { _status: 'draft' }, {}];
    const [late, never, early] = (await type.addMany(items)) as [string, string, string];
    const timeOf = async (id: string) => (await ok(type.get(`/${id}`))).published_at;
    await ok(type.act(late, 'publish'));
    const time = await timeOf(late);
    await ok(type.act(late, 'unpublish'));
    await ok(type.act(late, 'publish'));

    expect([await timeOf(late), await timeOf(never)]).toEqual([time, null]);
    expect(await type.ids('?sort=published_at')).toEqual([early, late]);
    const { next_cursor } = await ok(type.get('/cursor?sort=-published_at&limit=1'));
    expect((await ok(type.get(`/cursor?cursor=${next_cursor}`))).data).toMatchObject([
      { id: early },
    ]);
    const all = 'filters[_status][in]=draft&filters[_status][in]=published';
    expect(await type.ids(`?sort=-published_at&${all}`)).toEqual([late, early, never]);
    expect(await type.ids(`?filters[published_at][gte]=${time}&sort=published_at`)).toEqual([late]);
    await ok(type.change([field('published_at')]));
    await ok(type.put(early, { published_at: 'own' }));
    expect(await type.ids('?filters[published_at]=own')).toEqual([early]);
  });

  it('makes a free slug of text in any script, also for writers who race', async () => {
    const slug = field('slug', 'uid', { from: 'title', unique: true, ...REQUIRED });
    const type = await define([field('title'), slug]);
    const slugs = {
      'L’été à Straße 5! 🎉': 'lete-a-strasse-5',
      'Привет, мир': 'privet-mir',
      上海旅游: 'shang-hai-lu-you',
      '?!': type.name.replace('_', '-'),
      ['a'.repeat(500)]: 'a'.repeat(100),
    };
    const made = async (items: object[]) =>
      (await ok(type.bulk(items))).map(({ data }) => data.slug);
    expect(await made(Object.keys(slugs).map((title) => ({ title })))).toEqual(
      Object.values(slugs),
    );
    const items = [{ title: 'Hi', slug: '' }, { title: 'Hi', slug: null }, { slug: 'hi-2' }];
    expect(await made(items)).toEqual(['hi', 'hi-3', 'hi-2']);

    const raced = await Promise.all(times(10, () => ok(type.post({ title: 'Hi' }))));
    expect(new Set(raced.map(({ data }) => data.slug))).toEqual(
      new Set(times(10, (at) => `hi-${at + 4}`)),
    );
    expect((await ok(type.put(raced[0].id, { title: 'New' }))).data.slug).toBe(raced[0].data.slug);
    await expectRefused(type.post({}), 422, 'slug');
  });

  it('gives a single type one entry, however it is written', async () => {
    const options = { single: true, public_read: true, with_soft_delete: true };
    const type = await define([field('title')], options);
    expect(await statusOf(type.get('/single'))).toBe(404);
    await expectConflict(type.bulk([{}, {}]), /single type/);
    const updater = await editorKey(suite, { actions: ['update'] });
    expect(await statusOf(type.as(updater).put('single', {}))).toBe(403);

    const puts = await Promise.all(times(5, (at) => ok(type.put('single', { title: `${at}` }))));
    const { id } = puts[0];
    expect(puts.map((entry) => entry.id)).toEqual(times(5, () => id));
    expect(await ok(type.as(suite.cms.anonymous).get('/single'))).toMatchObject({ id, version: 5 });
    expect(await statusOf(type.as(suite.root.with({ 'if-match': '"1"' })).put('single', {}))).toBe(
      412,
    );
    await ok(type.delete(id));
    const posts = await Promise.all(times(5, () => statusOf(type.post({}))));
    expect(posts.sort()).toEqual([201, 409, 409, 409, 409]);
    await expectConflict(type.act(id, 'undelete'), /single type/);

    await ok(type.change([], { single: false }));
    await type.add();
    expect(await statusOf(type.get('/single'))).toBe(404);
    await expectConflict(type.change([], options), /several entries/);
  });
});
