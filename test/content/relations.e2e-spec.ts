import { describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import {
  TestType,
  UNKNOWN_ID,
  belongsTo,
  expectRefused,
  field,
  idsOf,
  manyToMany,
  statusOf,
  times,
} from './support.js';

describe.each(inThisRun(ENGINES))('relations on %s', (engine) => {
  const suite = useCms(engine);
  const define = (fields?: object[], options?: object) =>
    TestType.define(suite.root, fields, options);

  async function blog(options = {}, authorOptions = {}) {
    const people = await define([field('name')], options);
    const posts = await define([
      field('title'),
      belongsTo('author', people, authorOptions),
      manyToMany('fans', people),
    ]);
    const [ann, bob] = [await people.add({ name: 'Ann' }), await people.add({ name: 'Bob' })];
    return { people, posts, ann, bob };
  }

  it('writes belongs_to under its name, and reads it as an id or populated', async () => {
    const { posts, ann, bob } = await blog();
    const [id, orphan] = [await posts.add({ author: ann.toUpperCase() }), await posts.add()];
    expect(await posts.data(id)).toEqual({ author_id: ann });
    expect(await ok(posts.get('?populate=author,fans'))).toMatchObject([
      { id: orphan, data: { author_id: null, author: null, fans: [] } },
      { id, data: { author_id: ann, author: { id: ann, name: 'Ann' }, fans: [] } },
    ]);
    expect(await posts.ids(`?filters[author_id]=${ann}`)).toEqual([id]);

    expect((await ok(posts.put(id, { author: bob, author_id: ann }))).data).toEqual({
      author_id: bob,
    });
    await ok(posts.act(id, 'relations/author', { ids: [] }));
    expect(await posts.data(id)).toEqual({ author_id: null });
    await expectRefused(posts.act(id, 'relations/author', { ids: [ann, bob] }), 422, 'ids');
  });

  it('replaces many_to_many links, and keeps their order', async () => {
    const { posts, ann, bob } = await blog();
    const id = await posts.add({ author: ann, fans: [ann] });
    expect(await statusOf(posts.act(id, 'relations/fans', { ids: [bob, ann, bob] }))).toBe(204);
    expect(idsOf((await posts.data(id, '?populate=fans')).fans)).toEqual([bob, ann]);
    expect(await ok(posts.get(`/${id}/relations/fans?offset=1`))).toMatchObject({
      data: [{ id: ann, data: { name: 'Ann' } }],
      total: 2,
    });
    expect(await posts.ids(`?filters[author]=${ann}&filters[fans]=${bob}`)).toEqual([id]);
    await ok(posts.act(id, 'relations/fans', { ids: [ann] }));
    expect(await posts.ids(`?filters[author]=${ann}&filters[fans]=${bob}`)).toEqual([]);
    expect(await statusOf(posts.get(`/${id}/relations/title`))).toBe(404);
  });

  it("refuses a target that is missing, deleted, of another type or another tenant's", async () => {
    const { people, posts, ann, bob } = await blog({ with_soft_delete: true });
    await ok(suite.root.post('/api/admin/tenants', { slug: 'other', name: 'Other' }));
    const theirs = people.as(suite.root.inTenant('other'));
    await ok(theirs.change([]));
    await ok(people.delete(bob));
    const id = await posts.add({ fans: [ann] });

    for (const target of [UNKNOWN_ID, 'nonsense', bob, id, await theirs.add()]) {
      await expectRefused(posts.post({ author: target }), 422, 'author');
      await expectRefused(posts.put(id, { title: 'new', fans: [target] }), 422, 'fans');
    }
    expect(await ok(posts.get('?populate=fans'))).toMatchObject([
      { data: { fans: [{ id: ann }] } },
    ]);
    expect(await ok(posts.get(`/${id}/revisions`))).toEqual([]);
  });

  it.each([false, true])('clears links when their target is deleted (softly: %s)', async (soft) => {
    const { people, posts, ann, bob } = await blog({ with_soft_delete: soft });
    const id = await posts.add({ title: 'old', author: ann, fans: [ann, bob] });
    await ok(posts.put(id, { title: 'new' }));
    await ok(people.delete(ann));
    expect(await posts.data(id, '?populate=fans')).toEqual({
      title: 'new',
      author_id: null,
      fans: [{ id: bob, name: 'Bob' }],
    });

    const [revision] = await ok(posts.get(`/${id}/revisions`));
    expect((await ok(posts.act(id, `revisions/${revision.id}/restore`))).data).toEqual({
      title: 'old',
      author_id: null,
    });
  });

  it('deletes all that requires a deleted entry, each in its own way, and records it', async () => {
    const { people, posts, ann, bob } = await blog({}, { required: true, on_delete: 'cascade' });
    const comments = await define(
      [belongsTo('post', posts, { required: true, on_delete: 'cascade' })],
      {
        with_soft_delete: true,
      },
    );
    const [doomed, kept] = [
      await posts.add({ author: ann, fans: [ann] }),
      await posts.add({ author: bob }),
    ];
    for (const count of [1000, 100]) await comments.addMany(times(count, () => ({ post: doomed })));
    const keptComment = await comments.add({ post: kept });
    const deletes = async () =>
      (await ok(suite.root.get('/api/admin/audit-log?action=entry.delete'))).total;
    const before = await deletes();

    await ok(people.delete(ann));
    expect([await posts.ids(), await comments.ids()]).toEqual([[kept], [keptComment]]);
    expect((await deletes()) - before).toBe(1102);
  });

  it('ends a cascade that runs in a circle', async () => {
    const nodes = await define();
    await ok(nodes.change([belongsTo('next', nodes)]));
    const first = await nodes.add();
    await ok(nodes.put(first, { next: await nodes.add({ next: first }) }));
    await ok(nodes.change([belongsTo('next', nodes, { required: true, on_delete: 'cascade' })]));
    await ok(nodes.delete(first));
    expect(await nodes.count()).toBe(0);
  });

  it('makes a unique belongs_to one to one', async () => {
    const { posts, ann, bob } = await blog({}, { unique: true });
    const id = await posts.add({ author: ann });
    await expectRefused(posts.post({ author: ann }), 409, 'author');
    await ok(posts.put(id, { author: bob }));
    await posts.add({ author: ann });
  });

  it('shows a viewer no draft through a relation', async () => {
    const { people, posts, ann, bob } = await blog({ with_draft_publish: true });
    const id = await posts.add({ author: ann, fans: [ann, bob] });
    await ok(people.act(ann, 'unpublish'));
    const viewed = posts.as(await suite.cms.addUser(suite.root, 'viewer'));
    expect(await viewed.data(id, '?populate=author,fans')).toMatchObject({
      author: null,
      fans: [{ id: bob }],
    });
    expect(await ok(viewed.get(`/${id}/relations/fans`))).toMatchObject({
      data: [{ id: bob }],
      total: 1,
    });
    expect(await posts.data(id, '?populate=author')).toMatchObject({
      author: { _status: 'draft' },
    });
  });

  it('confines an API key to its types, through relations too', async () => {
    const { people, posts, ann, bob } = await blog({}, { required: true, on_delete: 'cascade' });
    const id = await posts.add({ author: ann });
    const keyFor = async ({ name }: TestType) => {
      const key = await ok(
        suite.root.post('/api/admin/api-keys', { name, roles: ['editor'], schemas: [name] }),
      );
      return suite.cms.anonymous.with({ 'x-api-key': key.raw_key });
    };
    const [postsKey, peopleKey] = [await keyFor(posts), await keyFor(people)];
    const own = posts.as(postsKey);

    await ok(own.put(id, { title: 'allowed', author_id: ann }));
    const refused = [
      people.as(postsKey).get(),
      people.as(postsKey).post({}),
      own.get('?populate=author'),
      own.get(`/${id}?populate=fans`),
      own.get(`/${id}/relations/author`),
      own.act(id, 'relations/fans', { ids: [] }),
      own.put(id, { author: bob }),
      own.post({ author: ann }),
      people.as(peopleKey).delete(ann),
    ];
    expect(await Promise.all(refused.map(statusOf))).toEqual(refused.map(() => 403));
    expect([await posts.ids(), await people.count()]).toEqual([[id], 2]);
  });

  it('refuses to populate more than an answer should hold', async () => {
    const { people, posts } = await blog();
    const author = await people.add({ name: 'a'.repeat(900_000) });
    await posts.addMany(times(100, () => ({ author })));
    await expectRefused(posts.get('?limit=100&populate=author'), 422, 'populate');
    expect(await posts.ids('?limit=2&populate=author')).toHaveLength(2);
  });

  it('restores the many_to_many links that still have a target, in their order', async () => {
    const { people, posts, ann, bob } = await blog();
    const gone = await people.add();
    const id = await posts.add({ title: 'a', fans: [bob, gone, ann] });
    const fans = async () => idsOf((await ok(posts.get(`/${id}/relations/fans`))).data);
    await ok(posts.act(id, 'relations/fans', { ids: [] }));
    await ok(people.delete(gone));
    const [revision] = await ok(posts.get(`/${id}/revisions`));
    expect(JSON.stringify(revision)).not.toContain(bob);

    const key = { name: 'posts', roles: ['editor'], schemas: [posts.name] };
    const { raw_key } = await ok(suite.root.post('/api/admin/api-keys', key));
    const confined = posts.as(suite.cms.anonymous.with({ 'x-api-key': raw_key }));
    await ok(confined.act(id, `revisions/${revision.id}/restore`));
    expect(await fans()).toEqual([]);

    await ok(posts.act(id, `revisions/${revision.id}/restore`));
    expect(await fans()).toEqual([bob, ann]);
  });
});
