import { beforeAll, describe, expect, it } from '@jest/globals';
import pg from 'pg';
import { closeGate, WITH_GATES } from '../content/gate-files.js';
import { belongsTo, statusOf, TestType, times } from '../content/support.js';
import { ok, type ApiClient } from '../support/api-client.js';
import type { CmsProcess } from '../support/cms-process.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { CACHE, newTenant, outcomeOf, PUBLIC, publicType, statsOf } from './support.js';
import { TITLE, titlesAt, warm } from './support.js';

describe.each(inThisRun(ENGINES))('the cache of two replicas that share only %s', (engine) => {
  const env = engine === 'postgres' ? { IDEMPOTENCY_STORE: 'database' } : {};
  const suite = useCms(engine, { env });
  let other: CmsProcess;
  let reader: ApiClient;

  beforeAll(async () => {
    other = await suite.replica(WITH_GATES);
    reader = other.anonymous;
  }, 300_000);

  async function cachedEntry() {
    const type = await publicType(suite.root);
    const id = await type.add({ title: 'old' });
    await warm(reader, type.url);
    return { type, rename: () => ok(type.put(id, { title: 'new' })) };
  }

  it('stops serving an entry that the other replica unpublishes', async () => {
    const type = await publicType(suite.root, [], { with_draft_publish: true });
    const id = await type.add({ title: 'live' });
    await ok(type.act(id, 'publish'));
    for (const url of [type.url, `${type.url}/${id}`]) await warm(reader, url);
    await ok(type.act(id, 'unpublish'));

    expect(await titlesAt(reader, type.url)).toEqual([]);
    expect(await statusOf(reader.get(`${type.url}/${id}`))).toBe(404);
  });

  it('neither keeps nor shares a slow read that began before a write', async () => {
    const { type, rename } = await cachedEntry();
    const url = `${type.url}?limit=5`;
    const gate = closeGate(other, 'page');
    const slow = titlesAt(reader, url);
    await gate.reached();
    await rename();

    expect(await titlesAt(reader, url)).toEqual(['new']);
    gate.open();
    expect(await slow).toEqual(['old']);
    expect(await titlesAt(reader, url)).toEqual(['new']);
  });

  it('does not serve a slow read that ends after the write, with no read between', async () => {
    const { type, rename } = await cachedEntry();
    const url = `${type.url}?limit=5`;
    const gate = closeGate(other, 'page');
    const slow = titlesAt(reader, url);
    await gate.reached();
    await rename();
    gate.open();

    expect([await slow, await titlesAt(reader, url)]).toEqual([['old'], ['new']]);
  });

  it('follows related entries: populated, listed, filtered by and deleted', async () => {
    const author = await publicType(suite.root);
    const post = await publicType(suite.root, [belongsTo('author', author)]);
    const id = await author.add({ title: 'old' });
    const entry = `${post.url}/${await post.add({ author: id })}`;
    const urls = [
      `${entry}?populate=author`,
      `${entry}/relations/author`,
      `${post.url}/count?filters[author.title]=new`,
    ];
    for (const url of [entry, ...urls]) await warm(reader, url);
    await ok(author.put(id, { title: 'new' }));

    expect(await Promise.all(urls.map((url) => ok(reader.get(url))))).toMatchObject([
      { data: { author: { title: 'new' } } },
      { data: [{ data: { title: 'new' } }] },
      { total: 1 },
    ]);
    await ok(author.change(TITLE, { public_read: false }));
    for (const url of urls) expect(await statusOf(reader.get(url))).toBe(401);
    await warm(reader, entry);
    await ok(author.delete(id));
    expect((await reader.get(entry)).text).not.toContain(id);
  });

  it('follows a relation that the replica has yet to hear of', async () => {
    const [author, post] = [await publicType(suite.root), await publicType(suite.root)];
    const id = await author.add({ title: 'old' });
    const url = `${post.url}?populate=author`;
    await warm(reader, post.url);
    await ok(post.change([belongsTo('author', author)]));
    await post.add({ author: id });
    await ok(reader.get(url));
    await ok(author.put(id, { title: 'new' }));

    expect((await ok(reader.get(url)))[0].data.author.title).toBe('new');
  });

  it('closes and opens a type at once', async () => {
    const { type } = await cachedEntry();
    await ok(type.change(TITLE, { public_read: false }));
    expect(await statusOf(reader.get(type.url))).toBe(401);

    const closed = await TestType.define(suite.root);
    expect(await statusOf(reader.get(closed.url))).toBe(401);
    await ok(closed.change(TITLE, PUBLIC));
    expect(await statusOf(reader.get(closed.url))).toBe(200);
  });

  it('closes a tenant at once when it is disabled or deleted', async () => {
    const { path, admin } = await newTenant(suite.root, 'brief');
    const url = `${(await publicType(admin)).url}?tenant=brief`;
    await warm(reader, url);
    await ok(suite.root.put(path, { enabled: false }));
    expect(await statusOf(reader.get(url))).toBe(401);
    expect(await statusOf(reader.get(url))).toBe(401);

    await ok(suite.root.put(path, { enabled: true }));
    expect(await statusOf(reader.get(url))).toBe(200);
    await warm(reader, url);
    await ok(suite.root.delete(path));
    expect(await statusOf(reader.get(url))).toBe(401);
  });

  it('is flushed from either replica', async () => {
    const { type } = await cachedEntry();
    await ok(suite.root.post(`${CACHE}/flush`));

    expect(await statsOf(suite.root.on(other))).toMatchObject({ entries: 0 });
    expect(await outcomeOf(reader, type.url)).toBe('MISS');
  });

  const tokensOf = (type: TestType) =>
    suite.database.query(`select token from cache_generations where source = 'type:${type.name}'`);

  it('keeps one token for a public type, and none for another or a deleted one', async () => {
    const [type, closed] = [await publicType(suite.root), await TestType.define(suite.root)];
    await Promise.all(times(20, () => type.add()));
    for (const each of [type, closed]) await each.add();
    expect([(await tokensOf(type)).length, await tokensOf(closed)]).toEqual([1, []]);

    await ok(suite.root.post(`${CACHE}/flush`));
    expect(await tokensOf(type)).toEqual([]);
  });

  it('is outdated in the same transaction, so a write that cannot outdate it fails', async () => {
    const { type } = await cachedEntry();
    await suite.database.query('alter table cache_generations rename to hidden');
    const failed = await type
      .post({ title: 'lost' })
      .finally(() => suite.database.query('alter table hidden rename to cache_generations'));

    expect(failed.status).toBeGreaterThanOrEqual(500);
    expect(await titlesAt(suite.root, type.url)).toEqual(['old']);
  });

  // SQLite has one writer at a time.
  if (engine === 'sqlite') return;

  it("is outdated by a write that doesn't wait for another writer of the type", async () => {
    const { type, rename } = await cachedEntry();
    const otherWriter = new pg.Client(suite.database.url);
    await otherWriter.connect();
    try {
      await otherWriter.query('begin; delete from cache_generations');
      await rename();
      expect(await titlesAt(reader, type.url)).toEqual(['new']);
    } finally {
      await otherWriter.end();
    }
    expect(await titlesAt(reader, type.url)).toEqual(['new']);
  });
});
