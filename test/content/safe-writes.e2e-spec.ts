import { describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { ENGINES, useCms } from '../support/cms-suite.js';
import {
  TestType,
  UNKNOWN_ID,
  auditedActions,
  belongsTo,
  editorKey,
  expectConflict,
  expectRefused,
  field,
  idsOf,
  manyToMany,
  statusOf,
  times,
} from './support.js';

const BIN = { with_soft_delete: true };

describe.each(ENGINES)('writes that lose nothing on %s', (engine) => {
  const suite = useCms(engine);
  const define = (fields?: object[], options?: object) =>
    TestType.define(suite.root, fields, options);
  const ifMatch = (tag: string) => suite.root.with({ 'if-match': tag });

  describe('If-Match', () => {
    it('lets one of two editors save, and tells the other', async () => {
      const posts = await define();
      const { body, headers } = await posts.post({ title: 'first' });
      expect((await posts.get(`/${body.id}`)).headers.etag).toBe(headers.etag);
      const editing = posts.as(ifMatch(headers.etag!));
      const answers = await Promise.all(
        ['ann', 'bo'].map((title) => editing.put(body.id, { title })),
      );
      expect(answers.map(({ status }) => status).sort()).toEqual([200, 412]);
      const saved = answers.find(({ status }) => status === 200)!;
      expect(await posts.get(`/${body.id}`)).toMatchObject({
        body: saved.body,
        headers: { etag: saved.headers.etag },
      });
      expect(await ok(posts.get(`/${body.id}/revisions`))).toHaveLength(1);
    });

    it('guards every write, and each tells the version that it made', async () => {
      const tags = await define();
      const posts = await define([field('title'), manyToMany('tags', tags)], {
        ...BIN,
        with_draft_publish: true,
      });
      const id = await posts.add({ title: 'a' });
      await ok(posts.put(id, { title: 'b' }));
      const [revision] = await ok(posts.get(`/${id}/revisions`));
      const data = { data: { title: 'c' } };
      const writes: [string, string, object?][] = [
        ['PUT', '', data],
        ['PATCH', '', { data: { title: 'd' } }],
        ['PUT', '/relations/tags', { ids: [await tags.add()] }],
        ['PUT', `/revisions/${revision.id}/restore`],
        ['PUT', '/unpublish'],
        ['PUT', '/draft', data],
        ['DELETE', '/draft'],
        ['PUT', '/publish', { publish_at: '2999-01-01T00:00Z' }],
        ['DELETE', '/schedule'],
        ['PUT', '/publish'],
        ['DELETE', ''],
        ['PUT', '/undelete'],
      ];
      for (const [at, [method, rest, body]] of writes.entries()) {
        const send = (version: number) =>
          ifMatch(`"${version}"`).send(method, `${posts.url}/${id}${rest}`, body);
        expect([method, rest, await statusOf(send(at + 1))]).toEqual([method, rest, 412]);
        const answer = await send(at + 2);
        await ok(answer);
        if (method + rest !== 'DELETE') expect(answer.headers.etag).toMatch(`"${at + 3}-`);
      }
    });

    it('is implied by the version of an entry that is sent back as it was read', async () => {
      const products = await define([field('title'), field('stock', 'number')]);
      const id = await products.add({ title: 'a', stock: 5 });
      const send = (body: object) => suite.root.put(`${products.url}/${id}`, body);
      const read = await ok(products.get(`/${id}`));
      const sold = await ok(send({ ...read, data: { ...read.data, stock: 4 } }));
      expect(await statusOf(send({ ...read, data: { ...read.data, title: 'b' } }))).toBe(412);
      await expectRefused(send({ ...sold, version: 'new' }), 422, 'version');
      expect(await products.data(id)).toEqual({ title: 'a', stock: 4 });
    });

    it("counts a link that a delete took away as a change, and refuses a tag that isn't ours", async () => {
      const tags = await define();
      const posts = await define([belongsTo('tag', tags)]);
      const tag = await tags.add();
      const id = await posts.add({ tag });
      await ok(tags.delete(tag));
      expect(await statusOf(posts.as(ifMatch('1')).put(id, {}))).toBe(412);
      expect(await statusOf(posts.as(ifMatch('"abc"')).put(id, {}))).toBe(412);
      expect(await statusOf(posts.as(ifMatch('*')).put(id, {}))).toBe(200);
    });
  });

  describe('deleting', () => {
    it('counts what would go, lose a link or forbid it, and then does just that', async () => {
      const authors = await define();
      const posts = await define([
        belongsTo('author', authors, { required: true, on_delete: 'cascade' }),
      ]);
      const lists = await define([manyToMany('posts', posts), belongsTo('owner', authors)]);
      const restrict = { required: true, on_delete: 'restrict' };
      const invoices = await define([belongsTo('post', posts, restrict)]);
      const author = await authors.add();
      const written = await posts.addMany(times(3, () => ({ author })));
      const list = await lists.add({ posts: written, owner: author });
      const billed = await invoices.addMany(times(2, () => ({ post: written[0] })));

      const none = { deleted: 0, unlinked: 0, restricted: 0, drafts: 0 };
      const counts = [
        { ...none, schema_name: posts.name, deleted: 3 },
        { ...none, schema_name: lists.name, unlinked: 1 },
        { ...none, schema_name: invoices.name, restricted: 2 },
      ].sort((a, b) => (a.schema_name < b.schema_name ? -1 : 1));
      expect(await ok(authors.get(`/${author}/dependents`))).toEqual({ data: counts });
      await expectConflict(authors.delete(author), new RegExp(`2 entries of ${invoices.name}`));
      expect(await posts.count()).toBe(3);

      const limited = authors.as(await editorKey(suite, { schemas: [authors.name, posts.name] }));
      expect((await ok(limited.get(`/${author}/dependents`))).data).toHaveLength(1);
      await expectConflict(limited.delete(author), /required by entries of another content type/);

      for (const id of billed) await ok(invoices.delete(id));
      await ok(authors.delete(author));
      expect(await posts.count()).toBe(0);
      expect(await auditedActions(suite, list)).toEqual(['entry.create', 'entry.unlink']);
    });

    it('counts the drafts that link to what would go', async () => {
      const authors = await define();
      const posts = await define([belongsTo('author', authors)], { with_draft_publish: true });
      const [named, unnamed] = await authors.addMany([{}, {}]);
      await ok(posts.act(await posts.add(), 'draft', { data: { author: named } }));
      expect((await ok(authors.get(`/${named}/dependents`))).data).toEqual([
        { schema_name: posts.name, deleted: 0, unlinked: 0, restricted: 0, drafts: 1 },
      ]);
      expect((await ok(authors.get(`/${unnamed}/dependents`))).data).toEqual([]);
    });

    it('is not forbidden by an entry that goes too', async () => {
      const shops = await define();
      const owned = belongsTo('shop', shops, { required: true, on_delete: 'cascade' });
      const products = await define([owned]);
      const orders = await define([
        owned,
        belongsTo('product', products, { required: true, on_delete: 'restrict' }),
      ]);
      const shop = await shops.add();
      await orders.add({ shop, product: await products.add({ shop }) });
      await ok(shops.delete(shop));
      expect(await orders.count()).toBe(0);
    });
  });

  describe('undeleting', () => {
    const SLUG = field('slug', 'uid', { unique: true });

    it('brings an entry back as it was, a draft as a draft', async () => {
      const posts = await define([SLUG], { ...BIN, with_draft_publish: true });
      const data = [
        { slug: 'a', _status: 'published' },
        { slug: 'b', _status: 'draft' },
      ];
      for (const [at, id] of (await posts.addMany(data)).entries()) {
        await expectConflict(posts.act(id, 'undelete'), /not deleted/);
        await ok(posts.delete(id));
        expect(await posts.ids('?filters[_deleted]=true')).toEqual([id]);
        expect((await ok(posts.act(id, 'undelete'))).data).toEqual(data[at]);
        expect(await auditedActions(suite, id)).toEqual([
          'entry.create',
          'entry.delete',
          'entry.undelete',
        ]);
      }
      expect(await posts.count('?filters[slug]=a')).toBe(1);
      await expectRefused(posts.post({ slug: 'b' }), 409, 'slug');
      expect(await statusOf(posts.act(UNKNOWN_ID, 'undelete'))).toBe(404);
    });

    it('is refused while a value is taken or unfit, until another is sent', async () => {
      const posts = await define([SLUG], BIN);
      const id = await posts.add({ slug: 'a' });
      await ok(posts.delete(id));
      await posts.add({ slug: 'a' });
      await expectRefused(posts.act(id, 'undelete'), 409, 'slug');

      await ok(posts.put((await posts.ids())[0]!, { slug: 'long' }));
      const longer = { ...SLUG, validation: [{ rule: 'min', params: { min: 2 } }] };
      await ok(
        posts.change([longer, field('kind', 'text', { required: true, default: 'note' })], BIN),
      );
      await expectRefused(posts.act(id, 'undelete'), 409, 'slug');
      expect(await statusOf(posts.get(`/${id}`))).toBe(404);
      await ok(posts.act(id, 'undelete', { data: { slug: 'ab' } }));
      expect(await posts.data(id)).toEqual({ slug: 'ab', kind: 'note' });
    });

    const REQUIRED = { required: true, on_delete: 'cascade' };
    const binOf = (type: TestType) => type.ids('?filters[_deleted]=true');

    /** Only the authors and the posts have a bin. */
    async function blog() {
      const authors = await define([], BIN);
      const posts = await define([SLUG, belongsTo('author', authors, REQUIRED)], BIN);
      const comments = await define([belongsTo('post', posts, REQUIRED)]);
      const author = await authors.add();
      const post = await posts.add({ slug: 'a', author });
      return { authors, posts, comments, author, post, comment: await comments.add({ post }) };
    }

    it.each(['author', 'comment'] as const)(
      'undoes a whole cascade from its %s, and no earlier delete',
      async (start) => {
        const { authors, posts, comments, author, post, comment } = await blog();
        const earlier = await posts.add({ author });
        await ok(posts.delete(earlier));
        await ok(authors.delete(author));
        expect([await comments.count(), await binOf(comments)]).toEqual([0, [comment]]);
        await expectRefused(posts.act(earlier, 'undelete'), 409, 'author');

        await ok(
          start === 'author' ? authors.act(author, 'undelete') : comments.act(comment, 'undelete'),
        );
        expect([await authors.ids(), await binOf(posts)]).toEqual([[author], [earlier]]);
        expect(await posts.ids(`?filters[slug]=a&filters[author]=${author}`)).toEqual([post]);
        expect(await comments.data(comment)).toEqual({ post_id: post });
      },
    );

    it('gives back the links that others lost, unless their place is taken', async () => {
      const people = await define([], BIN);
      const fields = [belongsTo('author', people), manyToMany('fans', people)];
      const posts = await define(fields, BIN);
      const [ann, bob, cy] = (await people.addMany([{}, {}, {}])) as [string, string, string];
      const ids = await posts.addMany(times(150, () => ({ author: ann, fans: [bob, ann, cy] })));
      const [kept, moved, binned] = ids as [string, string, string];
      await ok(people.delete(ann));
      await ok(posts.put(moved, { author: bob }));
      await ok(posts.delete(binned));
      const writer = belongsTo('writer', people, { renamed_from: 'author' });
      await ok(posts.change([writer, fields[1]!], BIN));

      await ok(people.act(ann, 'undelete'));
      await ok(posts.act(binned, 'undelete'));
      expect(await posts.count(`?filters[writer]=${ann}`)).toBe(149);
      expect(await posts.data(moved)).toEqual({ writer_id: bob });
      const read = await ok(posts.get(`/${kept}?populate=fans`));
      expect([read.version, idsOf(read.data.fans)]).toEqual([3, [bob, ann, cy]]);
      expect((await auditedActions(suite, kept)).slice(1)).toEqual([
        'entry.unlink',
        'entry.relink',
      ]);
    });

    it('gives back a link whose two ends come back one after the other', async () => {
      const people = await define([], BIN);
      const posts = await define([belongsTo('editor', people)], BIN);
      const editor = await people.add();
      const id = await posts.add({ editor });
      await ok(posts.delete(id));
      await ok(people.delete(editor));
      expect((await ok(posts.act(id, 'undelete'))).data).toEqual({ editor_id: null });
      await ok(people.act(editor, 'undelete'));
      expect(await posts.data(id)).toEqual({ editor_id: editor });
    });

    it.each([true, false])(
      'brings back entries that require each other (delete recorded: %s)',
      async (isRecorded) => {
        const nodes = await define([], BIN);
        await ok(nodes.change([belongsTo('next', nodes)], BIN));
        const first = await nodes.add();
        const second = await nodes.add({ next: first });
        await ok(nodes.put(first, { next: second }));
        await ok(nodes.change([belongsTo('next', nodes, REQUIRED)], BIN));
        await ok(nodes.delete(first));
        if (!isRecorded) {
          await suite.database.query(
            `update entries set deletion_id = null where id in ('${first}', '${second}')`,
          );
        }
        await ok(nodes.act(second, 'undelete'));
        expect(await nodes.data(first)).toEqual({ next_id: second });
      },
    );

    it("names an entry of the cascade that can't come back, and can leave the others out", async () => {
      const { authors, posts, comments, author, post, comment } = await blog();
      await ok(authors.delete(author));
      await posts.add({ slug: 'a', author: await authors.add() });
      expect(await authors.act(author, 'undelete')).toMatchObject({
        status: 409,
        body: {
          entry_id: post,
          schema_name: posts.name,
          error: expect.stringMatching(/slug.*alone/),
        },
      });
      expect(await binOf(authors)).toEqual([author]);
      await ok(authors.act(author, 'undelete', { alone: true }));
      await ok(posts.act(post, 'undelete', { data: { slug: 'b' } }));
      expect(await comments.ids()).toEqual([comment]);
      expect(await ok(posts.get(`/${post}/revisions`))).toMatchObject([{ data: { slug: 'a' } }]);
    });

    it('reaches no type that an API key may not use', async () => {
      const { authors, posts, author } = await blog();
      await ok(authors.delete(author));
      const limited = authors.as(await editorKey(suite, { schemas: [authors.name] }));
      expect(await statusOf(limited.act(author, 'undelete'))).toBe(403);
      expect(await posts.count()).toBe(0);
    });

    it('is ruled out by erasing, which takes revisions and what has no bin of its own', async () => {
      const { authors, posts, comments, author, post } = await blog();
      await ok(posts.put(post, { slug: 'b' }));
      await expectConflict(posts.delete(`${post}/erase`), /not deleted/);
      await ok(authors.delete(author));
      await ok(authors.delete(`${author}/erase`));
      expect([await binOf(authors), await binOf(posts)]).toEqual([[], [post]]);

      await ok(posts.delete(`${post}/erase`));
      expect([await binOf(posts), await binOf(comments)]).toEqual([[], []]);
      expect(await statusOf(posts.act(post, 'undelete'))).toBe(404);
      expect(
        await suite.database.query(`select id from entry_revisions where entry_id = '${post}'`),
      ).toEqual([]);
      expect((await auditedActions(suite, post)).at(-1)).toBe('entry.erase');
    });

    it('is ruled out for a whole type by emptying its bin, which leaves live entries', async () => {
      const { authors, posts, author } = await blog();
      await posts.addMany(times(1000, () => ({ author })));
      const live = await posts.add({ author: await authors.add() });
      await ok(authors.delete(author));
      await ok(posts.delete('bin'));
      expect([await binOf(posts), await posts.ids(), await binOf(authors)]).toEqual([
        [],
        [live],
        [author],
      ]);
    });

    it("keeps an entry's links to itself, while they lead to its own type", async () => {
      const [pages, others] = [await define([], BIN), await define([])];
      const fields = (target: TestType) => [
        belongsTo('home', pages, { unique: true }),
        manyToMany('see', pages),
        belongsTo('moved', target),
        belongsTo('given', pages),
      ];
      await ok(pages.change(fields(pages), BIN));
      const [id, kept, gone] = (await pages.addMany([{}, {}, {}])) as [string, string, string];
      await ok(pages.put(id, { home: id, see: [gone, id, kept], moved: id }));
      for (const each of [id, gone]) await ok(pages.delete(each));
      await ok(pages.change(fields(others), BIN));

      const { data } = await ok(pages.act(id, 'undelete', { data: { given: id } }));
      expect(data).toEqual({ home_id: id, moved_id: null, given_id: id });
      expect(await pages.data(id)).toEqual(data);
      expect((await pages.data(id, '?populate=see')).see).toMatchObject([{ id }, { id: kept }]);
      await expectRefused(pages.post({ home: id }), 409, 'home');
    });

    it('keeps a unique link unique, whether it comes back or was replaced', async () => {
      const people = await define([], BIN);
      const desks = await define([belongsTo('user', people, { unique: true })]);
      const [user, other] = (await people.addMany([{}, {}])) as [string, string];
      const desk = await desks.add({ user });
      await ok(people.delete(user));
      await ok(people.act(user, 'undelete'));
      await expectRefused(desks.post({ user }), 409, 'user');

      await ok(people.delete(user));
      await ok(desks.put(desk, { user: other }));
      await ok(people.act(user, 'undelete'));
      await desks.add({ user });
    });

    it('never publishes a draft of a type that has lost its drafts', async () => {
      const posts = await define([], { ...BIN, with_draft_publish: true });
      const id = await posts.add({ _status: 'draft' });
      await ok(posts.delete(id));
      await ok(posts.change([], { ...BIN, with_draft_publish: false }));
      await expectConflict(posts.act(id, 'undelete'), /was a draft/);
    });
  });

  describe('a refused bulk', () => {
    it('names every bad item, whatever is wrong with it', async () => {
      const posts = await define([field('title'), belongsTo('parent', await define())]);
      const items = [{ title: 1 }, {}, 'text', { parent: UNKNOWN_ID }];
      await expectRefused(posts.bulk(items), 422, 'items.0.title', 'items.2', 'items.3.parent');
    });

    it('names 100 items before it names any twice', async () => {
      const posts = await define([field('a'), field('b')]);
      const named = times(100, (at) => `items.${at}.a`);
      await expectRefused(posts.bulk(times(150, () => ({ a: 1, b: 1 }))), 422, ...named);
    });

    it('names every value that is taken', async () => {
      const posts = await define([field('slug', 'uid', { unique: true })]);
      await posts.addMany([{ slug: 'a' }, { slug: 'b' }]);
      const items = ['b', 'c', 'a', 'c', 'd'].map((slug) => ({ slug }));
      await expectRefused(posts.bulk(items), 409, 'items.0.slug', 'items.2.slug', 'items.3.slug');
      expect(await posts.count()).toBe(2);
    });
  });

  describe('private values', () => {
    const fields = [
      field('title'),
      field('body'),
      field('cost', 'number', { private: true, default: 7 }),
    ];

    it('are kept from a key that may write but not read, like all that it did not send', async () => {
      const posts = await define(fields, { with_draft_publish: true });
      const blind = posts.as(await editorKey(suite, { actions: ['create', 'update'] }));
      const { id, data } = await ok(blind.post({ body: 'b' }));
      expect(data).toEqual({ body: 'b', _status: 'published' });
      for (const write of [
        () => blind.put(id, { title: 't' }),
        () => blind.act(id, 'draft', { data: { title: 't' } }),
      ]) {
        expect((await ok(write())).data).toEqual({ title: 't', _status: 'published' });
      }
      expect(await statusOf(blind.get(`/${id}/draft`))).toBe(403);
      expect(await posts.data(id)).toMatchObject({ title: 't', body: 'b', cost: 7 });
    });

    it('include, for such a key, the sum of an increment', async () => {
      const products = await define([field('stock', 'number')]);
      const id = await products.add({ stock: 41 });
      const blind = await editorKey(suite, { actions: ['update'] });
      const operations = [{ op: 'increment', type: products.name, id, data: { stock: 1 } }];
      const { results } = await ok(blind.post('/api/v1/batch', { operations }));
      expect([results[0].data, await products.data(id)]).toEqual([{}, { stock: 42 }]);
    });

    it('stay out of the revisions that viewers read, after a rename and a removal too', async () => {
      const posts = await define(fields);
      const viewer = posts.as(await suite.cms.addUser(suite.root, 'viewer'));
      const id = await posts.add({ title: 'a' });
      await ok(posts.put(id, { ...(await viewer.data(id)), title: 'b' }));
      expect((await posts.data(id)).cost).toBe(7);
      const renamed = field('price', 'number', { renamed_from: 'cost' });
      for (const changed of [fields, [field('title'), renamed], [field('title')]]) {
        await ok(posts.change(changed));
        const [{ data, author, author_id }] = await ok(viewer.get(`/${id}/revisions`));
        expect([data, author, author_id]).toEqual([{ title: 'a' }, null, null]);
      }
      expect((await ok(posts.get(`/${id}/revisions`)))[0].data).toEqual({ title: 'a', price: 7 });
    });
  });
});
