import { beforeAll, describe, expect, it } from '@jest/globals';
import { ok, type ApiClient } from '../support/api-client.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';
import { WITH_GATES, closeGate } from './gate-files.js';
import {
  TestType,
  UNKNOWN_ID,
  auditedActions,
  belongsTo,
  expectConflict,
  expectRefused,
  field,
  manyToMany,
  statusOf,
} from './support.js';

const DRAFTS = { with_draft_publish: true };
const FIELDS = [
  field('title', 'text', { required: true }),
  field('slug', 'uid', { unique: true }),
  field('stock', 'number'),
];
const FAR_OFF = '2999-01-31T07:30:00.000Z';

const soon = (ms = 1500) => ({ publish_at: new Date(Date.now() + ms).toISOString() });

describe.each(inThisRun(ENGINES))('drafts on %s', (engine) => {
  const suite = useCms(engine, WITH_GATES);
  let viewer: ApiClient;
  beforeAll(async () => {
    viewer = await suite.cms.addUser(suite.root, 'viewer');
  });

  async function post(data: object = {}, fields: object[] = FIELDS) {
    const posts = await TestType.define(suite.root, fields, DRAFTS);
    const id = await posts.add({ title: 'live', ...data });
    return {
      posts,
      id,
      draft: (changes: object) => posts.act(id, 'draft', { data: changes }),
      publish: (body?: object) => posts.act(id, 'publish', body),
      remove: (what: string) => posts.delete(`${id}/${what}`),
      read: (rest = '') => ok(posts.get(`/${id}${rest}`)),
      audited: async () => (await auditedActions(suite, id)).slice(1),
    };
  }

  const makeDue = (id: string) =>
    suite.database.query(
      `update entries set publish_at = '2001-01-01T00:00:00.000Z' where id = '${id}'`,
    );

  const untilNoneIsDue = () =>
    eventually(async () => {
      const due = `select id from entries where publish_at < '${FAR_OFF}'`;
      expect(await suite.database.query(due)).toEqual([]);
    });

  it('keep changes from readers until they are published, in one step', async () => {
    const { posts, id, draft, publish, read, audited } = await post({ slug: 'old' });
    const live = await read();
    expect(live).toMatchObject({ has_draft: false, publish_at: null });
    expect(await statusOf(posts.get(`/${id}/draft`))).toBe(404);
    const writer = await suite.cms.addUser(suite.root, 'editor');
    await ok(draft({ title: 'next' }));
    const saved = await ok(posts.as(writer).act(id, 'draft', { data: { slug: 'new' } }));
    const data = { title: 'next', slug: 'new', _status: 'published' };
    expect(saved).toMatchObject({
      data,
      changed_fields: ['title', 'slug'],
      author: writer.user.email,
    });
    expect(await read('/draft')).toEqual(saved);
    expect(await read()).toEqual({ ...live, has_draft: true, version: 3 });
    const shown = await ok(posts.as(viewer).get(`/${id}`));
    expect(shown.data).toEqual(live.data);
    expect(shown).not.toHaveProperty('has_draft');
    expect(await statusOf(posts.as(viewer).get(`/${id}/draft`))).toBe(403);
    expect(await posts.ids('?filters[slug]=new')).toEqual([]);

    expect(await statusOf(publish())).toBe(204);
    expect(await read()).toMatchObject({ data, has_draft: false });
    expect(await posts.ids('?filters[slug]=new')).toEqual([id]);
    expect(await posts.ids('?q=next')).toEqual([id]);
    expect(await read('/revisions')).toMatchObject([
      { kind: 'update', data: live.data, author: writer.user.email },
      { kind: 'draft', data: { title: 'next', slug: 'old' }, saved_by: 'root@example.com' },
    ]);
    await ok(publish());
    expect(await audited()).toEqual(['entry.save_draft', 'entry.save_draft', 'entry.publish']);
  });

  it('are kept as revisions when they are overwritten or dropped, and restored as drafts', async () => {
    const { posts, id, draft, read, remove } = await post({ stock: 1 });
    const other = await suite.cms.addUser(suite.root, 'editor');
    const hers = await ok(draft({ title: 'hers' }));
    await ok(posts.as(other).act(id, 'draft', { data: { title: 'his' } }));
    await ok(remove('draft'));
    await ok(posts.put(id, { stock: 2 }));
    const [, dropped, overwritten] = await read('/revisions');
    expect(dropped).toMatchObject({
      kind: 'draft',
      data: { title: 'his' },
      saved_by: other.user.email,
    });
    expect(overwritten).toMatchObject({
      kind: 'draft',
      version: hers.version,
      data: { title: 'hers', stock: 1 },
      changed_fields: ['title'],
      saved_by_id: hers.author_id,
      author: other.user.email,
    });
    expect(await ok(posts.as(viewer).get(`/${id}/revisions`))).toMatchObject([
      { data: { title: 'live', stock: 1 }, changed_fields: null },
    ]);

    await ok(posts.act(id, `revisions/${overwritten.id}/restore`));
    expect((await read('/draft')).data).toMatchObject({ title: 'hers', stock: 2 });
    expect((await read()).data).toMatchObject({ title: 'live', stock: 2 });
  });

  it('can take a restored revision, which leaves the live entry and its schedule alone', async () => {
    const { posts, id, publish, read } = await post();
    await ok(posts.put(id, { title: 'next' }));
    await ok(publish({ publish_at: FAR_OFF }));
    const [revision] = await read('/revisions');
    await ok(posts.act(id, `revisions/${revision.id}/restore`, { as_draft: true }));
    expect((await read('/draft')).data.title).toBe('live');
    expect(await read()).toMatchObject({ publish_at: FAR_OFF, data: { title: 'next' } });
  });

  it('hold only what differs, so publishing undoes no other change', async () => {
    const { posts, id, draft, publish, read } = await post({ stock: 10 });
    await ok(draft({ ...(await read()).data, title: 'next' }));
    await ok(posts.act(id, 'draft', await read('/draft')));
    await ok(posts.put(id, { stock: 9 }));
    await ok(publish());
    expect(await posts.data(id)).toMatchObject({ title: 'next', stock: 9 });
  });

  it('are checked when they are saved, and again when they go live', async () => {
    const { posts, id, draft, publish, read, remove } = await post();
    await expectRefused(draft({ title: null, stock: 'many' }), 422, 'stock');
    await expectRefused(draft({ _status: 'draft' }), 422, '_status');
    await ok(draft({ slug: 'wanted', stock: -1 }));
    await posts.add({ title: 'other', slug: 'wanted' });
    await expectRefused(publish(), 409, 'slug');
    const counted = field('stock', 'number', { validation: [{ rule: 'min', params: { min: 0 } }] });
    await ok(posts.change([...FIELDS.slice(0, 2), counted], DRAFTS));
    await expectRefused(publish(), 422, 'stock');
    await expectConflict(
      posts.change(FIELDS, { with_draft_publish: false }),
      /wait to be published/,
    );
    expect((await read('/draft')).data).toMatchObject({ slug: 'wanted', stock: -1 });

    await ok(remove('draft'));
    await ok(remove('draft'));
    expect(await statusOf(posts.get(`/${id}/draft`))).toBe(404);
    await ok(posts.change(FIELDS, { with_draft_publish: false }));
    await expectRefused(draft({}), 422, '_status');
  });

  it('carry links, which are populated as drafted and dropped with their targets', async () => {
    const tags = await TestType.define(suite.root);
    const [a, b, c] = await tags.addMany(['a', 'b', 'c'].map((title) => ({ title })));
    const fields = [
      field('title'),
      belongsTo('main', tags),
      belongsTo('kept', tags),
      manyToMany('tags', tags),
    ];
    const { posts, id, draft, publish, read } = await post({ main: a, kept: a, tags: [a] }, fields);
    await expectRefused(draft({ tags: [UNKNOWN_ID] }), 422, 'tags');
    expect((await ok(draft({ main: b, tags: [c, b, a] }))).data).toMatchObject({
      main_id: b,
      tags: [c, b, a],
    });
    const populate = '?populate=main,kept,tags';
    const linked = {
      main: { title: 'b' },
      kept: { title: 'a' },
      tags: [{ title: 'b' }, { title: 'a' }],
    };
    await ok(tags.delete(c!));
    expect((await read(`/draft${populate}`)).data).toMatchObject(linked);
    expect(await posts.data(id, populate)).toMatchObject({ main: { id: a }, tags: [{ id: a }] });
    await ok(publish());
    expect(await posts.data(id, populate)).toMatchObject(linked);
  });

  it('follow a field that is renamed, and keep the value of one that is removed', async () => {
    const { posts, id, draft, publish } = await post();
    await ok(draft({ title: 'next', stock: 3 }));
    await ok(posts.change([field('name', 'text', { renamed_from: 'title' })], DRAFTS));
    await ok(publish());
    expect(await posts.data(id)).toEqual({ name: 'next', stock: 3, _status: 'published' });
  });

  it('audits an update that changes the status as that too', async () => {
    const { posts, id, audited } = await post();
    for (const _status of ['draft', 'draft', 'published']) await ok(posts.put(id, { _status }));
    expect((await audited()).join(' ').replaceAll('entry.', '')).toBe(
      'update unpublish update publish',
    );
  });

  describe('a schedule', () => {
    it('is shown to editors, and refused where its time would be overlooked', async () => {
      const { posts, id, publish, read } = await post({ _status: 'draft' });
      await expectRefused(publish({ publish_at: '2999-01-31 09:30' }), 422, 'publish_at');
      await expectRefused(publish({ publishAt: FAR_OFF }), 422, 'publishAt');
      expect(await statusOf(posts.act(id, `publish?publish_at=${FAR_OFF}`))).toBe(422);
      const asForm = posts.as(
        suite.root.with({ 'content-type': 'application/x-www-form-urlencoded' }),
      );
      expect(await statusOf(asForm.act(id, 'publish', { publish_at: FAR_OFF }))).toBe(422);
      await ok(publish({ publish_at: '2999-01-31 09:30+0200' }));
      expect(await read()).toMatchObject({ publish_at: FAR_OFF, data: { _status: 'draft' } });
      await ok(publish({ publish_at: '2001-01-01T00:00Z' }));
      expect(await read()).toMatchObject({ publish_at: null, data: { _status: 'published' } });
    });

    it('does nothing once it is cancelled or moved', async () => {
      type Post = Awaited<ReturnType<typeof post>>;
      const ways = [
        ({ posts, id }: Post) => posts.act(id, 'unpublish'),
        ({ posts, id }: Post) => posts.put(id, { _status: 'draft' }),
        ({ remove }: Post) => remove('schedule'),
        ({ publish }: Post) => publish({ publish_at: FAR_OFF }),
        ({ remove }: Post) => remove('draft'),
      ];
      const cancelled: Post[] = [];
      for (const cancel of ways) {
        const one = await post();
        await ok(one.draft({ title: 'next' }));
        await ok(one.publish(soon(60_000)));
        await ok(cancel(one));
        await ok(one.draft({ title: 'next' }));
        cancelled.push(one);
      }
      await untilNoneIsDue();
      expect(await suite.database.query('select id from outbox')).toEqual([]);
      for (const { read } of cancelled) {
        expect(await read()).toMatchObject({ has_draft: true, data: { title: 'live' } });
      }
    });

    it("is checked when it is made, and tells editors why it couldn't be kept later", async () => {
      const { posts, id, draft, publish, read, audited } = await post();
      await ok(draft({ slug: 'wanted' }));
      await ok(publish({ publish_at: FAR_OFF }));
      await posts.add({ title: 'other', slug: 'wanted' });
      await expectRefused(publish(soon(60_000)), 409, 'slug');
      await makeDue(id);
      await untilNoneIsDue();
      expect(await read()).toMatchObject({
        has_draft: true,
        publish_at: null,
        publish_error: expect.stringMatching(/^slug must be unique/),
      });
      expect((await audited()).at(-1)).toBe('entry.publish_failed');
      await ok(draft({ slug: 'free' }));
      await ok(publish());
      expect(await read()).toMatchObject({ publish_error: null, data: { slug: 'free' } });
    });

    it('waits while its tenant is disabled', async () => {
      const tenant = await ok(suite.root.post('/api/admin/tenants', { slug: 'off', name: 'Off' }));
      const enable = (enabled: boolean) =>
        ok(suite.root.put(`/api/admin/tenants/${tenant.id}`, { enabled }));
      const theirs = await TestType.define(suite.root.inTenant('off'), FIELDS, DRAFTS);
      const id = await theirs.add({ title: 'a', _status: 'draft' });
      await ok(theirs.act(id, 'publish', { publish_at: FAR_OFF }));
      await enable(false);
      await makeDue(id);

      const later = await post({ _status: 'draft' });
      await ok(later.publish(soon(500)));
      await eventually(async () => expect((await later.read()).data._status).toBe('published'));
      expect(await suite.database.query(`select state from entries where id = '${id}'`)).toEqual([
        { state: 'draft' },
      ]);
      await enable(true);
      await untilNoneIsDue();
      expect((await theirs.data(id))._status).toBe('published');
    });

    it('publishes once, by another replica if the first is killed in the middle', async () => {
      const { posts, id, draft, publish } = await post({ _status: 'draft' });
      await ok(draft({ title: 'next' }));
      const { reached } = closeGate(suite.cms, 'entry.publish');
      await ok(publish(soon()));
      await reached();
      await suite.cms.kill();

      // A schedule does not need the idempotency feature.
      const other = await suite.replica({ env: { LYEVE_PLUGINS: 'audit' } });
      const root = suite.root.on(other);
      await untilNoneIsDue();
      expect(await posts.as(viewer.on(other)).data(id)).toEqual({
        title: 'next',
        _status: 'published',
      });
      const { data } = await ok(
        root.get(`/api/admin/audit-log?resource_id=${id}&action=entry.publish`),
      );
      expect(data).toMatchObject([{ actor: 'root@example.com', resource_name: 'next' }]);
    });
  });
});
