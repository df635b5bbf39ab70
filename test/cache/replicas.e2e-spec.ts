import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { closeGate, WITH_GATES } from '../content/gate-files.js';
import { belongsTo, statusOf, TestType, times } from '../content/support.js';
import { ok, type ApiClient } from '../support/api-client.js';
import type { CmsProcess } from '../support/cms-process.js';
import { ENGINES, useCms } from '../support/cms-suite.js';
import { RedisServer } from '../support/redis-server.js';
import { TcpProxy } from '../support/tcp-proxy.js';
import { CACHE, newTenant, outcomeOf, PUBLIC, publicType, statsOf } from './support.js';
import { TITLE, titlesAt, warm } from './support.js';

describe.each(ENGINES)('the cache of two replicas on one Redis, on %s', (engine) => {
  let redis: RedisServer;
  let proxy: TcpProxy;
  let other: CmsProcess;
  let reader: ApiClient;

  beforeAll(async () => {
    redis = await RedisServer.start();
    proxy = await TcpProxy.start(redis.port);
  });
  const suite = useCms(engine, () => ({ env: { REDIS_URL: `redis://127.0.0.1:${proxy.port}` } }));
  beforeAll(async () => {
    // The writer shares the keys' connection, and the reader has one of the cache's own.
    const env = { CACHE_DRIVER: 'redis', IDEMPOTENCY_STORE: 'memory' };
    other = await suite.replica({ ...WITH_GATES, env });
    reader = other.anonymous;
  }, 300_000);
  afterAll(async () => {
    await proxy?.stop();
    await redis?.stop();
  });

  async function cachedEntry() {
    const type = await publicType(suite.root);
    const id = await type.add({ title: 'old' });
    await warm(reader, type.url);
    return { type, rename: () => ok(type.put(id, { title: 'new' })) };
  }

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

    expect(await statsOf(suite.root.on(other))).toMatchObject({ driver: 'redis', entries: 0 });
    expect(await outcomeOf(reader, type.url)).toBe('MISS');
  });

  it('puts no URL in Redis, and tells it nothing of a type that is not public', async () => {
    const { type, rename } = await cachedEntry();
    const keys = await redis.command('DBSIZE');
    await Promise.all(times(50, (at) => ok(reader.get(`${type.url}?offset=${at}`))));
    await reader.get('/api/v1/content/nothing');
    expect(await redis.command('DBSIZE')).toBe(keys);

    await redis.command('CONFIG', 'RESETSTAT');
    await (await TestType.define(suite.root)).add();
    expect(await redis.command('INFO', 'commandstats')).not.toContain('cmdstat_del');
    await rename();
    expect(await redis.command('INFO', 'commandstats')).toContain('cmdstat_del:calls=1,');
  });

  /** Each starts a fault, and gives what ends it. */
  const FAULTS: Record<string, () => Promise<() => unknown>> = {
    async 'cut off with its data intact'() {
      const locked = await RedisServer.start({ password: 'nobody-has-it' });
      proxy.targetPort = locked.port;
      proxy.cut();
      return () => ((proxy.targetPort = redis.port), locked.stop());
    },
    async frozen() {
      redis.pause();
      return () => redis.resume();
    },
    async restarted() {
      await redis.kill();
      return () => redis.restart();
    },
    async full() {
      await redis.command('CONFIG', 'SET', 'maxmemory', 1);
      return () => redis.command('CONFIG', 'SET', 'maxmemory', 0);
    },
  };

  // What Redis does has nothing to do with the database.
  if (engine === 'postgres') return;

  it.each(Object.keys(FAULTS))('passes by a Redis that is %s, and comes back', async (fault) => {
    const { type, rename } = await cachedEntry();
    const unread = `${type.url}?limit=1`;
    await warm(reader, unread);
    const end = await FAULTS[fault]!();
    try {
      await rename();
      expect(await titlesAt(reader, type.url)).toEqual(['new']);
      expect(await outcomeOf(reader, type.url)).toBe('MISS');
    } finally {
      await end();
    }

    await warm(reader, type.url);
    expect(await titlesAt(reader, unread)).toEqual(['new']);
  });

  it('serves nothing from before an outage in which the writer died', async () => {
    const { type, rename } = await cachedEntry();
    const end = await FAULTS['cut off with its data intact']!();
    await rename();
    await suite.cms.kill();
    await end();
    await warm(reader, `${type.url}/count?q=new`);

    expect(await titlesAt(reader, type.url)).toEqual(['new']);
  });
});
