import { describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { ENGINES, useCms } from '../support/cms-suite.js';
import { SCHEMAS, TestType, expectRefused, field, statusOf, times } from './support.js';

describe.each(ENGINES)('soft delete, revisions and drafts on %s', (engine) => {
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
    const type = await define();
    const [id] = await type.addMany(times(9, () => ({ title: 'grow' })));
    for (let made = 0; made < 9; made++) await ok(type.put(id!, {}));
    const size = 8_000_000;
    const text = engine === 'sqlite' ? `hex(zeroblob(${size / 2}))` : `repeat('0', ${size})`;

    for (const [table, path] of [
      ['entries', ''],
      ['entry_revisions', `/${id}/revisions`],
    ]) {
      await suite.database.query(
        `update ${table} set data = '{"title":"' || ${text} || '"}' where data = '{"title":"grow"}'`,
      );
      await expectRefused(type.get(path), 422, 'limit');
      for (const query of ['limit=1', 'offset=8']) {
        const page = await ok(type.get(`${path}?${query}`));
        expect(page.map(({ data }) => data.title.length)).toEqual([size]);
      }
    }
  });
});
