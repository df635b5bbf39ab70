import { randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from '@jest/globals';
import { expectConflict, expectRefused, field, statusOf, TestType } from '../content/support.js';
import { replayOf } from '../crashes/scene.js';
import { ok } from '../support/api-client.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import type { Part } from '../support/multipart.js';
import { eventually } from '../support/waiting.js';
import { holdsPosition, located } from './located-files.js';
import { file, MEDIA, picture, sha256, stored, upload, useStorage } from './support.js';

const CONTENT_API = '/api/v1/media';

describe.each(inThisRun(ENGINES))('the media library on %s', (engine) => {
  const storage = useStorage();
  const suite = useCms(engine, () => ({ env: storage.env() }));
  const at = ({ id }: { id: string }) => `${MEDIA}/${id}`;

  async function apiKey(limits: object) {
    const key = { name: 'a', roles: ['editor'], ...limits };
    const { raw_key } = await ok(suite.root.post('/api/admin/api-keys', key));
    return suite.cms.anonymous.with({ 'x-api-key': raw_key });
  }

  async function tenant(slug: string) {
    const { id } = await ok(suite.root.post('/api/admin/tenants', { slug, name: slug }));
    return { id, root: suite.root.inTenant(slug) };
  }

  async function typeWithCover(options = {}) {
    const type = new TestType(suite.root);
    await ok(type.change([field('cover', 'media')], options));
    return type;
  }

  it('keeps a record, changes it and deletes it with its bytes, all by name in the audit log', async () => {
    const { root } = suite;
    const record = await stored(root, file('a b.txt', 'text'), ['alt_text', 'Words']);
    expect(record).toEqual({
      id: expect.any(String),
      filename: 'a b.txt',
      content_type: 'text/plain',
      size: 4,
      sha256: sha256('text'),
      width: null,
      height: null,
      has_sizes: false,
      alt_text: 'Words',
      public: false,
      url: `${CONTENT_API}/${record.id}/a%20b.txt`,
      created_at: expect.stringMatching(/Z$/),
    });
    expect(await ok(root.get(at(record)))).toEqual(record);

    const renamed = await ok(root.patch(at(record), { ...record, filename: 'c', alt_text: null }));
    expect(renamed).toMatchObject({ filename: 'c', alt_text: '', public: false });
    expect((await root.get(record.url)).text).toBe('text');
    for (const filename of ['a/b', '..', ' ', 'a\n', null]) {
      await expectRefused(root.patch(at(record), { filename }), 422, 'filename');
    }

    await ok(root.delete(at(record)));
    expect(await statusOf(root.get(record.url))).toBe(404);
    await eventually(async () => expect(await storage.contents()).toEqual([]));
    const { data } = await ok(root.get('/api/admin/audit-log?limit=3'));
    expect(data).toMatchObject([
      { action: 'media.delete', resource_name: 'c' },
      { action: 'media.update', changes: { alt_text: { from: 'Words', to: '' } } },
      { action: 'media.create', resource_name: 'a b.txt' },
    ]);
  });

  it('finds words of names and alt text, whatever their case and accents', async () => {
    const { root } = await tenant('search');
    await stored(root, file('Été_2030.txt', 'a'), ['alt_text', 'ПЛЯЖ']);
    await stored(root, file('100% ete.txt', 'a'));
    const names = async (query: string) =>
      (await ok(root.get(`${MEDIA}?${encodeURI(query)}`))).data.map((f: any) => f.filename);
    expect(await names('q=ETE')).toEqual(['100% ete.txt', 'Été_2030.txt']);
    expect(await names('q=ete&offset=1')).toEqual(['Été_2030.txt']);
    expect(await names('q= пляж  2030')).toEqual(['Été_2030.txt']);
    expect(await names('q=%')).toEqual(['100% ete.txt']);
    expect(await names('q=_')).toEqual(['Été_2030.txt']);

    await ok(upload(root, [file('Łódź, Straße', 'a'), file('काम', 'a'), file('कम', 'a')]));
    expect(await names('q=lodz STRASSE')).toEqual(['Łódź, Straße']);
    expect(await names('q=काम')).toEqual(['काम']);
  });

  it.each([100_000, 3_000_000])('compares a keyed upload of %d bytes whole', async (size) => {
    const [content, key] = [randomBytes(size), `upload-${size}`];
    const send = (...parts: Part[]) => upload(suite.root, parts, { key }, CONTENT_API);
    const first = await send(file(key, content), ['public', 'true']);
    const before = (await storage.contents()).filter((name) => name.startsWith('v1/'));
    expect(await send(['public', '1'], file(key, content))).toMatchObject(replayOf(first));

    const lastByteDiffers = Buffer.concat([content.subarray(0, -1), Buffer.of(~content.at(-1)!)]);
    const others: Part[][] = [
      [file(key, lastByteDiffers), ['public', 'true']],
      [file('another', content), ['public', 'true']],
      [file(key, content)],
      [file(key, content), file(key, ''), ['public', 'true']],
    ];
    for (const parts of others) {
      const { status, headers } = await send(...parts);
      expect([status, headers['idempotency-error']]).toEqual([422, 'parameters_mismatch']);
    }
    expect((await ok(suite.root.get(`${MEDIA}?q=${key}`))).data).toEqual(first.body);
    await eventually(async () => expect(await storage.contents()).toEqual(before));
  });

  it('serves a private file to its tenant alone, and lets no cache keep it', async () => {
    const { anonymous } = suite.cms;
    const owner = await tenant('owner');
    const image = file('a.png', await picture(9, 9).png().toBuffer());
    const record = await stored(owner.root, image, ['public', 'true']);
    const { headers } = await anonymous.get(record.url);
    expect(headers).toMatchObject({
      'cache-control': 'public, no-cache, max-age=0',
      'cross-origin-resource-policy': 'cross-origin',
    });
    expect(await statusOf(anonymous.get(`${record.url}?size=small`))).toBe(200);

    await ok(owner.root.patch(at(record), { public: false }));
    for (const url of [record.url, `${record.url}?size=small`, `${at(record)}/a.png`]) {
      const cached = { headers: { 'if-none-match': headers.etag! } };
      expect(await statusOf(anonymous.get(url, cached))).toBe(401);
      expect(await statusOf(suite.root.get(url, cached))).toBe(404);
      const own = { status: 200, headers: { 'cache-control': 'private, no-store' } };
      expect(await owner.root.get(url)).toMatchObject(own);
    }

    await ok(owner.root.patch(at(record), { public: true }));
    await ok(suite.root.put(`/api/admin/tenants/${owner.id}`, { enabled: false }));
    expect(await statusOf(anonymous.get(record.url))).toBe(404);
  });

  it.each([
    [{}, [201, 200, 200]],
    [{ schemas: ['post', '_media'] }, [201, 200, 200]],
    [{ schemas: ['post'] }, [403, 403, 200]],
    [{ actions: ['create'] }, [201, 403, 200]],
    [{ actions: ['read'] }, [403, 200, 200]],
  ])('gives a key with %j %j for an upload, a private and a public file', async (limits, all) => {
    const client = await apiKey(limits);
    const statuses = [await statusOf(upload(client, [file('a', 'a')], {}, CONTENT_API))];
    for (const isPublic of ['false', 'true']) {
      const { url } = await stored(suite.root, file('a', 'a'), ['public', isPublic]);
      statuses.push(await statusOf(client.get(url)));
    }
    expect(statuses).toEqual(all);
  });

  it('keeps a file that any text links to, live or in a draft, in its own tenant', async () => {
    const { root } = suite;
    const type = new TestType(root);
    await ok(type.change([field('body'), field('extra', 'json')], { with_draft_publish: true }));
    const [shown, listed, drafted] = await ok(upload(root, Array<Part>(3).fill(file('a', 'a'))));
    const other = await tenant('linked');
    const foreign = await stored(other.root, file('a', 'a'));
    const id = await type.add({
      body: `<img src="/resize?url=${encodeURIComponent(shown.url)}"> ${foreign.url}`,
      extra: { gallery: [listed.id.toUpperCase()] },
      _status: 'published',
    });
    await ok(root.put(`${type.url}/${id}/draft`, { data: { body: `![](${drafted.url})` } }));
    for (const record of [shown, listed, drafted]) {
      await expectConflict(root.delete(at(record)), new RegExp(`${type.name} ${id}`));
    }
    await ok(other.root.delete(at(foreign)));
    await ok(type.act(id, 'publish'));
    await ok(root.delete(at(shown)));
  });

  it('serves a public photo without its position, which editors alone get', async () => {
    const { anonymous } = suite.cms;
    const photo = await located().jpeg().toBuffer();
    const record = await stored(suite.root, file('a.jpg', photo));
    await ok(suite.root.patch(at(record), { public: true }));
    for (const client of [anonymous, suite.root]) {
      const { bytes, headers } = await client.get(record.url);
      expect([bytes.length, holdsPosition(bytes)]).toEqual([photo.length, false]);
      expect(headers.etag).not.toBe(`"${record.sha256}"`);
    }
    const url = `${record.url}?original=true`;
    const original = await suite.root.get(url);
    expect([sha256(original.bytes), holdsPosition(original.bytes)]).toEqual([record.sha256, true]);
    expect(original.headers['cache-control']).toBe('private, no-store');
    expect(await statusOf(anonymous.get(url))).toBe(401);
    expect(await statusOf((await apiKey({ roles: ['viewer'] })).get(url))).toBe(403);

    const archive = file('trip.gz', gzipSync(photo));
    await expectRefused(upload(suite.root, [archive, ['public', 'true']]), 422, 'public');
    const kept = await stored(suite.root, archive);
    await expectRefused(suite.root.patch(at(kept), { public: true }), 422, 'public');
    expect(await statusOf(anonymous.get(kept.url))).toBe(401);
  });

  describe('a media field', () => {
    it("holds one of its tenant's files, which populate shows to those who may see it", async () => {
      const type = await typeWithCover();
      const foreign = await stored((await tenant('foreign')).root, file('a', 'a'));
      for (const cover of [foreign.id, 'a.png', 1]) {
        await expectRefused(type.post({ cover }), 422, 'cover');
      }
      const record = await stored(suite.root, file('a', 'a'));
      const url = `${type.url}/${await type.add({ cover: record.id.toUpperCase() })}`;
      expect((await ok(suite.root.get(url))).data.cover).toBe(record.id);
      const populated = await ok(suite.root.get(`${url}?populate=cover`));
      expect(populated.data.cover).toEqual(record);
      expect((await ok(suite.root.put(url, populated))).data.cover).toBe(record.id);
      const limited = await apiKey({ schemas: [type.name] });
      const withoutRecord = await ok(limited.get(`${url}?populate=cover`));
      expect(withoutRecord.data.cover).toEqual({ id: record.id });
      expect((await ok(limited.put(url, withoutRecord))).data.cover).toBe(record.id);
      const viewer = await apiKey({ schemas: [type.name], roles: ['viewer'] });
      expect((await ok(viewer.get(`${url}?populate=cover`))).data.cover).toBeNull();
    });

    it('keeps its file from being deleted, in a draft too', async () => {
      const { root } = suite;
      const type = await typeWithCover({ with_draft_publish: true });
      const [live, drafted] = await ok(upload(root, [file('a', 'a'), file('b', 'b')]));
      const id = await type.add({ cover: live.id, _status: 'published' });
      await ok(root.put(`${type.url}/${id}/draft`, { data: { cover: drafted.id } }));
      for (const record of [live, drafted]) {
        await expectConflict(root.delete(at(record)), new RegExp(`${type.name} ${id}`));
      }
      const refusal = await root.delete(at(live));
      expect(refusal.body).toMatchObject({ schema_name: type.name, entry_id: id });
      await ok(type.act(id, 'publish'));
      await ok(root.delete(at(live)));
      await expectConflict(root.delete(at(drafted)), /is used by/);
      await ok(root.delete(`${type.url}/${id}`));
      await ok(root.delete(at(drafted)));
    });

    it('keeps its file while its entry is in the bin', async () => {
      const type = await typeWithCover({ with_soft_delete: true });
      const record = await stored(suite.root, file('a', 'a'));
      const id = await type.add({ cover: record.id });
      await ok(suite.root.delete(`${type.url}/${id}`));
      expect(await suite.root.delete(at(record))).toMatchObject({
        status: 409,
        body: { error: expect.stringContaining('in the bin'), entry_id: id, in_bin: true },
      });
      await ok(suite.root.delete(`${type.url}/${id}/erase`));
      await ok(suite.root.delete(at(record)));
    });

    it('is restored without a file that was deleted since', async () => {
      const type = await typeWithCover();
      const files = ['cover', 'logo', 'back'].map((name) =>
        field(name, 'media', { required: name === 'logo' }),
      );
      await ok(type.change([field('title'), ...files]));
      const [old, late, kept] = await ok(upload(suite.root, Array<Part>(3).fill(file('a', 'a'))));
      const id = await type.add({ title: 'Old', cover: old.id, logo: old.id, back: kept.id });
      await ok(type.put(id, { title: 'New', cover: late.id, logo: late.id, back: late.id }));
      await ok(suite.root.delete(at(old)));

      const [revision] = await ok(type.get(`/${id}/revisions`));
      const { data } = await ok(type.act(id, `revisions/${revision.id}/restore`));
      expect(data).toEqual({ title: 'Old', logo: late.id, back: kept.id });
    });

    it('is not made of a field whose values name no file', async () => {
      const type = await typeWithCover();
      const [kept, deleted] = await ok(upload(suite.root, [file('a', 'a'), file('b', 'b')]));
      await ok(type.change([field('cover')]));
      await ok(suite.root.delete(at(deleted)));
      const id = await type.add({ cover: deleted.id });
      const toMedia = () => type.change([field('cover', 'media')]);
      await expectConflict(toMedia(), new RegExp(`cover names ${deleted.id}, which is not a file`));

      await ok(suite.root.put(`${type.url}/${id}`, { data: { cover: kept.id } }));
      await ok(toMedia());
      await expectConflict(suite.root.delete(at(kept)), /is used by/);
    });

    it('never names a file that was deleted at the same moment', async () => {
      const type = await typeWithCover();
      for (const record of await ok(upload(suite.root, Array<Part>(20).fill(file('a', 'a'))))) {
        const both = [type.post({ cover: record.id }), suite.root.delete(at(record))];
        expect(['201,409', '422,204']).toContain(String(await Promise.all(both.map(statusOf))));
      }
    });
  });

  it('has no routes if LYEVE_PLUGINS leaves it out, and needs no other feature', async () => {
    const without = await suite.replica({ env: { LYEVE_PLUGINS: 'idempotency' } });
    expect(await statusOf(upload(suite.root.on(without), [file('a', 'a')]))).toBe(404);
    await without.restart({ LYEVE_PLUGINS: 'media' });
    const { url } = await stored(suite.root.on(without), file('a', 'alone'));
    expect((await suite.root.get(url)).text).toBe('alone');
  });
});
