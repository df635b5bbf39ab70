import { describe, expect, it } from '@jest/globals';
import { closeGate, WITH_GATES } from '../content/gate-files.js';
import { field, statusOf, TestType, times, UNKNOWN_ID } from '../content/support.js';
import { file, MEDIA, stored } from '../media/support.js';
import { ok } from '../support/api-client.js';
import { ENGINES, useCms } from '../support/cms-suite.js';
import { RawConnection } from '../support/raw-http.js';
import { eventually } from '../support/waiting.js';
import { CACHE, newTenant, outcomeOf, publicType, statsOf, titlesAt, warm } from './support.js';

describe.each(ENGINES)('the cache, on %s', (engine) => {
  const suite = useCms(engine, { ...WITH_GATES, env: { CORS_ORIGINS: 'https://site.test' } });

  it('gives a hit the bytes and headers of its miss', async () => {
    const type = await publicType(suite.root);
    await type.add({ title: 'Grüße 🙂' });
    const reader = suite.cms.anonymous.with({ origin: 'https://site.test', 'x-request-id': 'r' });
    const url = `${type.url}?limit=1`;
    const [miss, hit] = [await reader.get(url), await reader.get(url)];

    expect(miss.headers).toMatchObject({
      'x-cache': 'MISS',
      'cache-control': 'public, no-cache, max-age=0',
      vary: 'Origin, Authorization, X-API-Key, X-Tenant-ID',
    });
    expect(hit.headers).toEqual({ ...miss.headers, 'x-cache': 'HIT', date: hit.headers.date });
    expect(hit.text).toBe(miss.text);
    expect(await reader.send('HEAD', url)).toMatchObject({
      text: '',
      headers: { 'x-cache': 'HIT', 'content-length': miss.headers['content-length'] },
    });
  });

  it('answers If-None-Match, and is filled by it', async () => {
    const type = await publicType(suite.root);
    const { etag } = (await suite.cms.anonymous.get(type.url)).headers;
    await ok(suite.root.post(`${CACHE}/flush`));
    const holder = suite.cms.anonymous.with({ 'if-none-match': etag! });

    for (const outcome of ['MISS', 'HIT']) {
      const headers = { 'x-cache': outcome, etag };
      expect(await holder.get(type.url)).toMatchObject({ status: 304, text: '', headers });
    }
    expect(await suite.cms.anonymous.get(type.url)).toMatchObject({ status: 200, text: '[]' });
  });

  it('keeps no refusal, and serves nobody who sends credentials', async () => {
    const { anonymous } = suite.cms;
    const type = await publicType(suite.root, [field('cost', 'text', { private: true })]);
    await type.add({ cost: 'secret' });
    await warm(anonymous, type.url);

    const signedIn = await type.get();
    expect(signedIn.text).toContain('secret');
    expect(signedIn.headers['x-cache']).toBeUndefined();
    expect((await anonymous.get(type.url)).text).not.toContain('secret');
    expect(await statusOf(anonymous.withToken('lapsed').get(type.url))).toBe(401);
    expect(await statusOf(anonymous.with({ 'x-api-key': 'wrong' }).get(type.url))).toBe(401);
    expect(await statusOf(anonymous.get(suite.cms.adminUrl + type.url))).toBe(404);
    const missing = times(5, () => anonymous.get(`${type.url}/${UNKNOWN_ID}`));
    for (const { status, headers } of await Promise.all(missing)) {
      expect([status, headers['x-cache']]).toEqual([404, undefined]);
    }
  });

  it('counts and flushes for one tenant, and audits the flush', async () => {
    const { admin } = await newTenant(suite.root, 'own');
    const reader = suite.cms.anonymous.inTenant('own');
    const [type, other] = [await publicType(admin), await publicType(admin)];
    await ok(type.as(suite.root).change([field('title')], { public_read: true }));
    const id = await type.add({ title: 'old' });
    await warm(suite.cms.anonymous, type.url);
    for (const { url } of [type, other]) await warm(reader, url);
    await suite.database.query(`update entries set data = '{"title":"new"}' where id = '${id}'`);

    expect(await titlesAt(reader, type.url)).toEqual(['old']);
    const stats = { driver: 'database', hits: 3, misses: 2, entries: 2, evictions: 0 };
    expect(await statsOf(admin)).toEqual(stats);
    const flushed = { status: 200, body: { message: 'cache flushed' } };
    expect(await admin.post(`${CACHE}/flush/${type.name}`)).toMatchObject(flushed);
    expect(await statsOf(admin)).toEqual({ ...stats, entries: 1 });
    expect(await titlesAt(reader, type.url)).toEqual(['new']);
    expect(await admin.post(`${CACHE}/flush`)).toMatchObject(flushed);
    expect(await outcomeOf(reader, other.url)).toBe('MISS');
    expect(await outcomeOf(suite.cms.anonymous, type.url)).toBe('HIT');
    expect(await statusOf(admin.post(`${CACHE}/flush/nothing`))).toBe(404);

    const { data } = await ok(admin.get('/api/admin/audit-log?action=cache.flush'));
    expect(data.map((row: any) => row.resource_id)).toEqual(['*', type.name]);
    const { text } = await suite.root.get('/metrics');
    for (const name of ['hits_total', 'misses_total', 'bytes']) {
      expect(text).toMatch(new RegExp(`^onceward_cache_${name} [1-9]`, 'm'));
    }
    expect(text).not.toContain('route="none",status="200"');
  });

  it('makes one read for many misses at once', async () => {
    const type = await publicType(suite.root);
    const gate = closeGate(suite.cms, 'page');
    const reads = times(20, () => outcomeOf(suite.cms.anonymous, type.url));
    await gate.reached();
    await eventually(async () => {
      const { text } = await suite.root.get('/metrics');
      expect(text).toContain('\nonceward_http_requests_in_flight 21');
    });
    gate.open();

    expect((await Promise.all(reads)).sort()).toEqual([...times(19, () => 'HIT'), 'MISS']);
  });

  it('keeps nobody waiting for a refusal that is in line behind another answer', async () => {
    const { cms, root } = suite;
    const [slow, type] = [await publicType(root), await publicType(root)];
    const missing = `${type.url}/${UNKNOWN_ID}`;
    const gate = closeGate(cms, 'page');
    const connection = await RawConnection.open(cms.apiUrl);
    connection.send(`GET ${slow.url}`).send(`GET ${missing}`);
    try {
      await gate.reached();
      let status: number | undefined;
      void cms.anonymous.get(missing).then((answer) => (status = answer.status));
      await eventually(() => expect(status).toBe(404));
    } finally {
      gate.open();
      connection.socket.destroy();
    }
  });

  it("follows each step of an entry's life", async () => {
    const { anonymous } = suite.cms;
    const options = { with_draft_publish: true, with_soft_delete: true };
    const type = await publicType(suite.root, [], options);
    let id = '';
    const steps = [
      async () => type.act((id = await type.add({ title: 'one' })), 'publish'),
      () => type.act(id, 'draft', { data: { title: 'two' } }),
      () => type.act(id, 'publish'),
      () => type.delete(id),
      () => type.act(id, 'undelete'),
      () => type.act(id, 'unpublish'),
    ];
    for (const step of steps) {
      await warm(anonymous, type.url);
      const before = await anonymous.get(type.url);
      await ok(step());
      expect((await anonymous.get(type.url)).text).not.toBe(before.text);
    }
  });

  it('follows a populated file, and no write that an answer does not depend on', async () => {
    const { anonymous } = suite.cms;
    const { id } = await stored(suite.root, ['public', 'true'], file('a.txt', 'a'));
    const type = await publicType(suite.root, [field('cover', 'media')]);
    const other = await publicType(suite.root);
    await type.add({ cover: id });
    const url = `${type.url}?populate=cover`;
    const cover = async () => (await ok(anonymous.get(url)))[0].data.cover;
    for (const each of [type.url, url]) await warm(anonymous, each);

    await ok(suite.root.patch(`${MEDIA}/${id}`, { alt_text: 'A' }));
    expect(await cover()).toMatchObject({ alt_text: 'A' });
    await ok(suite.root.patch(`${MEDIA}/${id}`, { public: false }));
    expect(await cover()).toBeNull();
    await other.add();
    await (await TestType.define(suite.root)).add();
    expect(await outcomeOf(anonymous, type.url)).toBe('HIT');
  });
});

describe("the cache's settings", () => {
  const suite = useCms('sqlite', { env: { CACHE_MAX_ENTRIES: '5', CACHE_MAX_BYTES: '80000' } });

  async function readDistinct(type: TestType, count: number) {
    for (let limit = 1; limit <= count; limit++) {
      await ok(suite.cms.anonymous.get(`${type.url}?limit=${limit}`));
    }
  }

  it('bound the answers by number, and pass one that is too large', async () => {
    const type = await publicType(suite.root);
    await readDistinct(type, 12);
    expect(await statsOf(suite.root)).toMatchObject({ entries: 5, evictions: 7 });

    await type.add({ title: 'x'.repeat(10_000) });
    await readDistinct(type, 1);
    expect(await outcomeOf(suite.cms.anonymous, `${type.url}?limit=1`)).toBe('MISS');
  });

  it('bound them by bytes', async () => {
    await suite.cms.restart({ CACHE_MAX_ENTRIES: undefined });
    const type = await publicType(suite.root);
    await type.add({ title: 'x'.repeat(8000) });
    await readDistinct(type, 12);

    expect(await statsOf(suite.root)).toMatchObject({ entries: 8, evictions: 4 });
  });

  it('let an answer expire that no write ended', async () => {
    await suite.cms.restart({ CACHE_TTL: '1s' });
    const type = await publicType(suite.root);
    const id = await type.add({ title: 'old' });
    await warm(suite.cms.anonymous, type.url);
    await suite.database.query(`update entries set data = '{"title":"new"}' where id = '${id}'`);

    await eventually(async () =>
      expect(await titlesAt(suite.cms.anonymous, type.url)).toEqual(['new']),
    );
  });

  it('leave public reads working with the feature off', async () => {
    await suite.cms.restart({ LYEVE_PLUGINS: 'idempotency' });
    const { status, headers } = await suite.cms.anonymous.get((await publicType(suite.root)).url);

    expect([status, headers['x-cache']]).toEqual([200, undefined]);
    expect(await statusOf(suite.root.get(`${CACHE}/stats`))).toBe(404);
  });
});
