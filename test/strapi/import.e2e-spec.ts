import { readFileSync, writeFileSync } from 'node:fs';
import { createCipheriv, scryptSync } from 'node:crypto';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { describe, expect, it } from '@jest/globals';
import { idsOf } from '../content/support.js';
import { onceward } from '../ops/support.js';
import { ok } from '../support/api-client.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { COMPONENTS, TYPES } from './schemas.js';

const beside = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const ARCHIVE = beside('recorded/export.tar.gz');
/** What the Strapi that wrote the archive answered. `record.ts` makes both. */
const ANSWERS = JSON.parse(gunzipSync(readFileSync(beside('recorded/answers.json.gz'))).toString());

const POPULATE: Record<string, string> = {
  author: 'avatar,mentor,articles',
  'blog-tag': 'articles',
  article: 'cover,author,tags,related,seo.image,seo.links.article,body',
  home: 'links.article',
};

const ours = (name: string) => name.replace(/\W/g, '_');
const attributesOf = (name: string): Record<string, any> =>
  (TYPES as any)[name]?.attributes ?? (COMPONENTS as any)[name];
const URLS =
  /\/uploads\/(?:thumbnail_)?([a-z]+)\w+\.png|\/api\/v1\/media\/[\w-]+\/([a-z]+)[\w%]*\.png/g;

interface Side {
  isStrapi: boolean;
  /** Strapi populates a draft with its targets' drafts, so those are compared by their slugs. */
  isDraft: boolean;
}

/**
 * What a page shows of one entry, from either system's answer. It keeps every value and every order,
 * and leaves out the ids and the paths of files, which are each system's own.
 */
function page(name: string, data: any, side: Side, isTarget = false): any {
  const shown: Record<string, unknown> = {};
  for (const [key, attribute] of Object.entries(attributesOf(name))) {
    const { type, target, component, mappedBy } = attribute;
    const isLinked = ['relation', 'media', 'component', 'dynamiczone'].includes(type);
    // Strapi's API gives no private value, and a polymorphic relation doesn't carry over.
    if (attribute.private || type === 'password' || key === 'anything' || (isTarget && isLinked))
      continue;
    const value = data[side.isStrapi ? key : ours(key)];
    const each = (show: (item: any) => unknown) =>
      Array.isArray(value) ? value.map(show) : value ? show(value) : null;
    if (type === 'relation') {
      const show = (item: any) => page(target.split('.')[1], item, side, true);
      const targets = each((item) => (side.isDraft && item.slug) || show(item));
      shown[key] = mappedBy ? targets.map(JSON.stringify).sort() : targets;
    } else if (type === 'media') {
      shown[key] = each((file) =>
        side.isStrapi
          ? [file.name, file.alternativeText ?? '', file.width, file.createdAt]
          : [file.filename, file.alt_text, file.width, file.created_at],
      );
    } else if (type === 'component') {
      shown[key] = each((item) => page(component, item, side));
    } else if (type === 'dynamiczone') {
      shown[key] = each((item) => {
        const uid = Object.keys(COMPONENTS).find(
          (one) => one === item.__component || ours(one) === item._type,
        )!;
        return [uid, page(uid, item, side)];
      });
    } else {
      shown[key] = JSON.parse(JSON.stringify(value).replace(URLS, 'file:$1$2'));
    }
  }
  return shown;
}

describe.each(inThisRun(ENGINES))('onceward import strapi on %s', (engine) => {
  const suite = useCms(engine);
  const run = (args: string[], env = {}) =>
    onceward(['import', 'strapi', ...args], {
      cwd: suite.cms.folder,
      env: { DATABASE_URL: suite.database.url, ...env },
    });
  const entries = (path: string) => ok(suite.root.get(`/api/v1/content/${path}`));
  const typeNames = async () =>
    (await ok(suite.root.get('/api/admin/schemas'))).map(({ name }: any) => name);

  if (engine === 'sqlite') {
    it('changes nothing for a cut-off or encrypted archive, or in a dry run', async () => {
      const whole = readFileSync(ARCHIVE);
      const tar = gunzipSync(whole);
      const cipher = createCipheriv('aes-128-ecb', scryptSync('a key', '', 16), null);
      const spoiled: [Buffer, RegExp][] = [
        [whole.subarray(0, -4), /is cut off or damaged/],
        [tar.subarray(0, tar.indexOf('metadata.json')), /is cut off/],
        [Buffer.concat([cipher.update(whole), cipher.final()]), /is encrypted.*--no-encrypt/],
      ];
      for (const [bytes, cause] of spoiled) {
        writeFileSync(join(suite.cms.folder, 'spoiled'), bytes);
        expect(await run(['spoiled'])).toMatchObject({
          code: 1,
          stderr: expect.stringMatching(cause),
        });
      }
      const { code, stdout } = await run([ARCHIVE, '--dry-run']);
      expect(stdout).toContain(
        'api::article.article as article: 4 entries, 3 published, 3 translations',
      );
      expect(stdout).toMatch(/author\.pin: is left out[^]*home\.anything: is left out/);
      expect(code).toBe(0);
      expect(await typeNames()).toEqual([]);
      expect((await ok(suite.root.get('/api/admin/localization/locales'))).version).toBe(1);
    }, 120_000);
  }

  it('goes on after a kill, and ends with the counts of the archive', async () => {
    const hook = { NODE_OPTIONS: `--import=${beside('kill-after-commits.mjs')}`, KILL_AFTER: '2' };
    expect((await run([ARCHIVE], hook)).code).toBeNull();
    const done = await run([ARCHIVE]);
    expect(done).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('The counts are those'),
    });
    expect(await typeNames()).toEqual(['article', 'author', 'blog_tag', 'home']);
    const counts = await suite.database.query(
      'select cast(count(*) as integer) as n from entries union all select cast(count(*) as integer) from media',
    );
    expect(counts).toEqual([{ n: 10 }, { n: 3 }]);
  }, 120_000);

  it("gives each page the data that Strapi's API gave", async () => {
    const viewer = await ok(
      suite.root.post('/api/admin/api-keys', { name: 'site', roles: ['viewer'] }),
    );
    const site = suite.cms.anonymous.with({ 'x-api-key': viewer.raw_key });
    let compared = 0;
    for (const { path, locale = 'en', status, data } of ANSWERS) {
      const name = path.replace(/s$/, '');
      const query = `locale=${locale}&populate=${POPULATE[name]}`;
      const list = `${ours(name)}?${query}&fallback=false&sort=created_at`;
      const theirs = [data].flat().toSorted((a, b) => a.createdAt.localeCompare(b.createdAt));
      let mine = await ok(site.get(`/api/v1/content/${list}`));
      const isDraft = status === 'draft';
      // On the other side of a relation, Strapi lists every locale's row for a type without locales,
      // and here an untranslated entry falls back. So both are cut down to this locale's entries.
      const inLocale = idsOf(await entries(`article?locale=${locale}&fallback=false`));
      for (const { data: own } of mine) {
        own.articles &&= own.articles.filter(({ id }: any) => inLocale.includes(id));
      }
      for (const own of theirs) {
        own.articles &&= own.articles.filter((article: any) => article.locale === locale);
      }
      if (isDraft) {
        const all = await entries(
          `${list}&filters[_status][in]=draft&filters[_status][in]=published`,
        );
        const draftOf = (entry: any) =>
          entry.has_draft ? entries(`${ours(name)}/${entry.id}/draft?${query}`) : entry;
        mine = await Promise.all(all.map(draftOf));
      }
      const byTitle = (all: any[]) =>
        all.sort((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b)));
      expect(
        byTitle(mine.map((entry: any) => page(name, entry.data, { isStrapi: false, isDraft }))),
      ).toEqual(byTitle(theirs.map((entry) => page(name, entry, { isStrapi: true, isDraft }))));
      if (status === 'published' && locale === 'en') {
        expect(
          mine.map((entry: any) => [entry.created_at, entry.updated_at, entry.published_at]),
        ).toEqual(theirs.map((entry) => [entry.createdAt, entry.updatedAt, entry.publishedAt]));
      }
      compared += theirs.length;
    }
    expect(compared).toBe(22);
  });

  it('serves the files that text names, and keeps private values, rules and no false history', async () => {
    const [loaf] = await entries('article?filters[slug]=a-loaf');
    const [, url] = /!\[small\]\((.*?)\)/.exec(loaf.data.body[2].markdown)!;
    expect((await suite.cms.anonymous.get(url!)).headers['content-type']).toBe('image/png');
    expect(await entries(`article/${loaf.id}/revisions`)).toEqual([]);
    expect(loaf).toMatchObject({ has_draft: false, translations: { fr: { outdated: false } } });
    expect(await entries('author?filters[fee]=12.5')).toHaveLength(1);
    const refused = await suite.root.put(`/api/v1/content/article/${loaf.id}`, {
      data: { kind: 'poem' },
    });
    expect(refused.status).toBe(422);
  });

  if (engine === 'sqlite') {
    it("imports into another tenant, and keeps a provider's files private unless told", async () => {
      // The name is as long as the one that it replaces, so the tar stays valid.
      const tar = gunzipSync(readFileSync(ARCHIVE)).toString('latin1');
      const ofProvider = tar.replaceAll('"provider":"local"', '"provider":"cloud"');
      writeFileSync(join(suite.cms.folder, 'cloud.tar'), ofProvider, 'latin1');
      for (const slug of ['closed', 'open']) {
        const isPublic = slug === 'open';
        await ok(suite.root.post('/api/admin/tenants', { slug, name: slug }));
        const flags = ['--tenant', slug, ...(isPublic ? ['--public-files'] : [])];
        const { code, stdout } = await run(['cloud.tar', ...flags]);
        expect([code, stdout.includes('add --public-files')]).toEqual([0, !isPublic]);
        const there = suite.root.inTenant(slug);
        const { data } = await ok(there.get('/api/v1/media'));
        expect(data.filter((file: any) => file.public).length > 0).toBe(isPublic);
        expect(await ok(there.get('/api/v1/content/article/count'))).toEqual({ total: 3 });
      }
    }, 120_000);

    it('refuses a type of the same name that would show a private field', async () => {
      const there = suite.root.inTenant('closed');
      const author = await ok(there.get('/api/admin/schemas/author'));
      const fields = author.fields.map((one: any) => ({ ...one, private: false }));
      await ok(there.post('/api/admin/schemas', { ...author, fields }));
      expect(await run([ARCHIVE, '--tenant', 'closed'])).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('author exists, and differs in fee'),
      });
    }, 120_000);
  }
});
