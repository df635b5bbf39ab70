import { beforeAll, describe, expect, it } from '@jest/globals';
import { JwtService } from '@nestjs/jwt';
import fc from 'fast-check';
import sharp from 'sharp';
import { TestType, belongsTo, expectRefused, field, idsOf } from '../content/support.js';
import { manyToMany, statusOf, times } from '../content/support.js';
import { ok, type ApiClient } from '../support/api-client.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { addImage, inverse, magazineIn, OPEN, tokenFor, type Magazine } from './magazine.js';

const SEED = Number(process.env.SEED ?? 14);
const RUNS = Number(process.env.RUNS ?? 60);
const JWT_SECRET = 'the key that signs the tokens of these tests';
const DRAFT = { _status: 'draft' };

describe.each(inThisRun(ENGINES))('a page in one request, on %s', (engine) => {
  const suite = useCms(engine, { env: { JWT_SECRET, CACHE_TTL: '1h' } });
  let admin: ApiClient, nobody: ApiClient, viewer: ApiClient;
  let author: TestType, tag: TestType, article: TestType;
  let logo: any, hidden: any;
  const id = {} as Record<string, string> &
    Record<'desk' | 'unborn' | 'sea' | 'soon' | 'tides' | 'fog' | 'idea', string>;

  beforeAll(async () => {
    ({ admin, anonymous: nobody, author, tag, article } = await magazineIn(suite, 'shore'));
    viewer = await suite.cms.addUser(admin, 'viewer');
    [logo, hidden] = [
      await addImage(admin, 'a.png', true, 700),
      await addImage(admin, 'b.png', false),
    ];
    id.desk = await author.add({ name: 'Desk', avatar: logo.id, note: 'hush' });
    id.unborn = await author.add({ name: 'hush', ...DRAFT });
    id.sea = await tag.add({ name: 'Sea' });
    id.soon = await tag.add({ name: 'hush', ...DRAFT });
    id.tides = await article.add({
      name: 'Tides',
      author: id.desk,
      checker: id.desk,
      tags: [id.soon, id.sea],
      gallery: [hidden.id, logo.id],
      body: [
        { _type: 'quote', speaker: id.desk, aside: 'hush', topics: [id.soon, id.sea] },
        { _type: 'photo', image: logo.id, credit: { by: id.unborn, logo: logo.id } },
      ],
    });
    id.fog = await article.add({ name: 'Fog', author: id.unborn, tags: [id.sea] });
    id.idea = await article.add({ name: 'Idea', author: id.desk, ...DRAFT });
    await ok(admin.put(`${tag.url}/${id.sea}?locale=fr`, { data: { name: 'Mer' } }));
  }, 120_000);

  const publicly = (type: TestType) => type.as(nobody);

  describe('populate', () => {
    it('follows paths through relations, files, components and blocks, on both APIs', async () => {
      const query =
        '?locale=fr&populate=author.avatar,tags,gallery,body.speaker.avatar,body.topics,body.credit.logo';
      const desk = { id: id.desk, name: 'Desk', avatar: logo, _status: 'published' };
      const sea = { id: id.sea, name: 'Mer', _status: 'published' };
      const data = await publicly(article).data(id.tides, query);
      expect(data).toEqual({
        name: 'Tides',
        _status: 'published',
        author_id: id.desk,
        author: desk,
        tags: [sea],
        gallery: [logo],
        body: [
          { _type: 'quote', speaker: desk, topics: [sea] },
          { _type: 'photo', image: logo.id, credit: { by: null, logo } },
        ],
      });
      const mirrored = await ok(viewer.get(`/api/admin/entries/article/${id.tides}${query}`));
      expect(mirrored.data).toEqual({ ...data, gallery: [hidden, logo] });
    });

    it('takes * for all that the caller may read, and a component for all inside it', async () => {
      const [own, open] = await Promise.all(
        [article, publicly(article)].map((type) => type.data(id.tides, '?populate=*')),
      );
      expect(own.checker.note).toBe('hush');
      expect(own.body[1]).toMatchObject({ image: logo, credit: { by: { id: id.unborn }, logo } });
      expect(own.author.avatar).toBe(logo.id);
      expect(open).not.toHaveProperty('checker');
      expect(open.body).toEqual((await publicly(article).data(id.tides, '?populate=body')).body);
      expect((await article.data(id.tides, '?populate=*.avatar')).checker.avatar).toEqual(logo);
    });

    it('gives an editor what can be sent back unchanged', async () => {
      const read = await ok(article.get(`/${id.tides}?populate=author.avatar,tags,gallery,body`));
      expect((await ok(admin.put(`${article.url}/${id.tides}`, read))).version).toBe(read.version);
    });

    it('keeps only the fields that are named at a level', async () => {
      const query = '?populate=articles.tags&fields=articles.name';
      expect(await publicly(author).data(id.desk, query)).toEqual({
        articles: [
          {
            id: id.tides,
            name: 'Tides',
            tags: [{ id: id.sea, name: 'Sea', _status: 'published' }],
          },
        ],
      });
    });

    it.each([
      ['author.nothing', 'nothing is not a relation or a file of author: use avatar, articles'],
      ['body.text', 'of body: use speaker, topics, image or credit'],
      ['body.source', 'of body'],
      ['author.checked', 'a relation that you may not read'],
      ['gallery.url', 'of the file gallery'],
      ['author.articles.author.articles.author', 'at most 4'],
    ])('refuses %s', async (path, advice) => {
      const { body } = await publicly(article).get(`?populate=${path}`);
      expect(body.errors).toMatchObject([
        { field: 'populate', message: expect.stringContaining(advice) },
      ]);
    });

    it('refuses a closed type at any depth, which * leaves out', async () => {
      const closed = await TestType.define(admin);
      const secret = await closed.add();
      const inner = await TestType.define(admin, [belongsTo('owner', closed)], OPEN);
      const outer = await TestType.define(admin, [belongsTo('inner', inner)], OPEN);
      await outer.add({ inner: await inner.add({ owner: secret }) });
      expect(await statusOf(publicly(outer).get('?populate=inner.owner'))).toBe(401);
      expect(await statusOf(publicly(inner).get(`?filters[owner]=${secret}`))).toBe(401);
      const [{ data }] = await ok(publicly(outer).get('?populate=*.*'));
      expect(data.inner).toEqual({ id: data.inner_id, owner_id: null, _status: 'published' });
    });

    it('refuses a page that multiplies past its limits', async () => {
      const hub = await TestType.define(admin, []);
      const spoke = await TestType.define(admin, [belongsTo('hub', hub)]);
      await ok(hub.change([inverse('spokes', spoke, 'hub')]));
      const centre = await hub.add();
      const ids = await spoke.addMany(times(1000, () => ({ hub: centre })));
      expect(idsOf((await hub.data(centre, '?populate=spokes')).spokes)).toEqual(ids.toReversed());
      const refusalOf = async (type: TestType, paths: string) =>
        (await type.get(`?populate=${paths}`)).body.error;
      expect(await refusalOf(hub, 'spokes.hub.spokes')).toMatch(/over 100,000 entries/);

      await spoke.add({ hub: centre });
      expect(await refusalOf(hub, 'spokes')).toMatch(/over 1,000 .*\/relations\/spokes/);
      const last = await ok(hub.get(`/${centre}/relations/spokes?offset=1000`));
      expect([idsOf(last.data), last.total]).toEqual([[ids[0]], 1001]);

      const knot = new TestType(admin);
      await ok(knot.change([field('text'), ...times(4, (at) => manyToMany(`to${at}`, knot))]));
      expect(await refusalOf(knot, '*.*.*.*')).toMatch(/over 100 relations/);
      const heavy = await knot.add({ text: '.'.repeat(900_000) });
      await knot.add({ to0: await knot.addMany(times(80, () => ({ to0: [heavy] }))) });
      expect((await knot.get('?limit=1&populate=to0.to0')).body.error).toMatch(/over 64 MiB/);
    }, 120_000);
  });

  describe('the other side of a relation', () => {
    it('has the entries that the caller may read, newest first', async () => {
      const query = '?populate=articles,latest';
      const [own, open] = [
        await author.data(id.desk, query),
        await publicly(author).data(id.desk, query),
      ];
      expect([idsOf(own.articles), own.latest.id]).toEqual([[id.idea, id.tides], id.idea]);
      expect([idsOf(open.articles), open.latest.id]).toEqual([[id.tides], id.tides]);
      const page = await ok(publicly(tag).get(`/${id.sea}/relations/articles?limit=1`));
      expect([idsOf(page.data), page.total]).toEqual([[id.fog], 2]);
      expect(await statusOf(publicly(author).get(`/${id.desk}/relations/checked`))).toBe(404);
    });

    it('is filtered through', async () => {
      expect(await author.ids('?filters[articles.name]=Idea')).toEqual([id.desk]);
      expect(await publicly(author).ids('?filters[articles.name]=Idea')).toEqual([]);
      expect(await publicly(tag).ids(`?filters[articles]=${id.fog}`)).toEqual([id.sea]);
      expect(await publicly(tag).ids('?filters[articles][null]=true')).toEqual([]);
      await expectRefused(
        publicly(author).get('?filters[checked][null]=true'),
        422,
        'filters[checked][null]',
      );
    });
  });

  it('shows readers no id of a draft, in an entry, a filter or a revision', async () => {
    const old = await article.add({
      author: id.unborn,
      body: [{ _type: 'quote', speaker: id.unborn }],
    });
    await ok(article.put(old, { name: 'Old' }));
    for (const reader of [nobody, viewer]) {
      expect((await article.as(reader).get()).text).not.toMatch(
        new RegExp(`${id.unborn}|${id.soon}`),
      );
      expect(await article.as(reader).ids(`?filters[author]=${id.unborn}`)).toEqual([]);
    }
    const [revision] = await ok(article.as(viewer).get(`/${old}/revisions`));
    expect(revision.data).toMatchObject({ author_id: null, body: [{ speaker: null }] });
    expect((await article.data(id.fog)).author_id).toBe(id.unborn);
    await ok(article.delete(old));
  });

  it('finds what waits to be published, for editors', async () => {
    const type = await TestType.define(admin, [field('title')], OPEN);
    const [plain, edited, due, unseen] = (await type.addMany([{}, {}, DRAFT, DRAFT])) as string[];
    await ok(type.act(edited!, 'draft', { data: { title: 'New' } }));
    await ok(type.act(due!, 'publish', { publish_at: '2999-01-01T00:00:00Z' }));
    expect(await type.ids('?filters[_has_draft]=true')).toEqual([edited]);
    expect(await type.ids('?filters[_has_draft]=false')).toEqual([plain]);
    expect(await type.ids('?filters[_scheduled]=true')).toEqual([due]);
    const either = '?filters[or][0][_status]=draft&filters[or][1][_has_draft]=true';
    expect(await type.ids(either)).toEqual([unseen, due, edited]);
    expect(await statusOf(type.as(viewer).get(either))).toBe(403);
    expect(await statusOf(publicly(type).get('?filters[_scheduled]=false'))).toBe(401);
  });

  it("reads Strapi's spellings as Strapi does", async () => {
    const type = await TestType.define(admin);
    const [, tide, upper] = await type.addMany([{}, { title: 'tide' }, { title: 'Tides' }]);
    expect(await type.ids('?filters[title][$startsWith]=Ti')).toEqual([upper]);
    expect(await type.ids('?filters[title][$notIn][0]=Tides')).toEqual([tide]);
    const groups =
      'filters[$and][0][$or][0][title][$eq]=tide&filters[$and][0][$or][1][title][$null]=true&filters[$and][1][title][$startsWithi]=TI';
    expect(await type.ids(`?${groups}`)).toEqual([tide]);
  });

  it('gives the total in a header, from the cache too, and tags it', async () => {
    const type = await TestType.define(admin, [field('title')], OPEN);
    await type.addMany([{ title: 'a' }, { title: 'b' }]);
    const url = `${type.url}?sort=title&limit=1&count=true`;
    const [miss, hit] = [await nobody.get(url), await nobody.get(url)];
    expect(miss.headers['x-total-count']).toBe('2');
    expect(hit.headers).toMatchObject({ 'x-cache': 'HIT', 'x-total-count': '2' });
    await type.add({ title: 'c' });
    const grown = await nobody.get(url, { headers: { 'if-none-match': hit.headers.etag! } });
    expect([grown.status, grown.headers['x-total-count']]).toEqual([200, '3']);
    const { headers, body } = await type.get('/cursor?count=true&limit=1');
    expect([headers['x-total-count'], Object.keys(body)]).toEqual(['3', ['data', 'next_cursor']]);
    expect((await type.get()).headers).not.toHaveProperty('x-total-count');
  });

  describe('a batch', () => {
    const run = (...operations: object[]) => admin.post('/api/v1/batch', { operations });
    const create = (type: string, data = {}) => ({
      op: 'create',
      type,
      data: { ...data, ...DRAFT },
    });

    it('names the entries of its earlier operations', async () => {
      const body = [{ _type: 'quote', text: '$0.id', speaker: '$0.id', topics: ['$1.id'] }];
      const { results } = await ok(
        run(
          create('author'),
          create('tag'),
          create('article', { name: '$0.id', author_id: '$0.id', tags: [id.sea, '$1.id'], body }),
          { op: 'update', type: 'article', id: '$2.id', data: { checker: '$0.id' } },
        ),
      );
      const [who, what, made] = idsOf(results);
      expect(await article.data(made!, '?populate=tags')).toMatchObject({
        name: '$0.id',
        author_id: who,
        checker_id: who,
        tags: [{ id: id.sea }, { id: what }],
        body: [{ text: '$0.id', speaker: who, topics: [what] }],
      });
      await ok(article.delete(made!));
    });

    it('refuses a later operation, and one that gives no entry', async () => {
      const remove = { op: 'delete', type: 'tag', id: '$0.id' };
      await expectRefused(run(remove), 422, 'operations.0.id');
      await expectRefused(
        run(create('tag'), remove, { ...remove, id: '$1.id' }),
        422,
        'operations.2.id',
      );
      const early = create('article', { tags: ['$1.id'] });
      await expectRefused(run(early, create('tag')), 422, 'operations.0.data.tags.0');
    });
  });

  describe('a file', () => {
    it('comes in a ladder of widths, and is never enlarged', async () => {
      const sizeAt = async (w: number) => {
        const { format, width, height } = await sharp(
          (await nobody.get(`${logo.url}?w=${w}`)).bytes,
        ).metadata();
        return [format, width, height];
      };
      expect(await sizeAt(320)).toEqual(['webp', 320, 640]);
      expect(await sizeAt(2560)).toEqual(['webp', 700, 1400]);
      expect((await nobody.get(`${logo.url}?w=333`)).body.error).toMatch(/160, 320, .* 2560/);
      await expectRefused(nobody.get(`${logo.url}?w=320&size=small`), 422, 'w');
      expect(await statusOf(nobody.get(`${hidden.url}?w=320`))).toBe(401);
    });

    it('is served whatever a tracker adds to its link', async () => {
      const tracked = await nobody.get(`${logo.url}?fbclid=a&utm_source=b&mc_eid=c&w=160`);
      expect([tracked.status, tracked.headers['content-type']]).toEqual([200, 'image/webp']);
    });
  });

  describe('a preview', () => {
    it("shows one entry's draft as readers will see it, and is never kept", async () => {
      const live = await article.add({ name: 'Live', note: 'hush' });
      const token = await tokenFor(admin, article, live);
      const data = { name: 'Next', author: id.desk, tags: [id.soon, id.sea] };
      await ok(article.act(live, 'draft', { data }));
      const url = `${article.url}/${live}?populate=author,tags&preview=${token}`;
      for (const reader of [nobody, nobody, viewer, admin]) {
        const { body, text, headers } = await reader.get(url);
        expect(body.data).toMatchObject({
          name: 'Next',
          author: { name: 'Desk' },
          tags: [{ name: 'Sea' }],
        });
        expect(text).not.toMatch(/hush|has_draft/);
        expect([headers['cache-control'], headers['x-cache']]).toEqual([
          'private, no-store',
          undefined,
        ]);
      }
      const linked = await ok(publicly(article).get(`/${live}/relations/tags?preview=${token}`));
      expect(idsOf(linked.data)).toEqual([id.sea]);
      expect((await publicly(article).data(live)).name).toBe('Live');

      await ok(admin.put(`${article.url}/${live}/draft?locale=fr`, { data: { name: 'Suite' } }));
      expect((await ok(nobody.get(`${url}&locale=fr`))).data.name).toBe('Suite');
      await ok(article.delete(live));
      expect(await statusOf(nobody.get(url))).toBe(404);
    });

    it('shows an unpublished entry wherever it would appear, and no other', async () => {
      const preview = `preview=${await tokenFor(admin, article, id.idea)}`;
      expect(await publicly(article).ids(`?filters[name]=Idea&${preview}`)).toEqual([id.idea]);
      const { articles } = await publicly(author).data(id.desk, `?populate=articles&${preview}`);
      expect(idsOf(articles)).toEqual([id.idea, id.tides]);
      expect(await statusOf(publicly(author).get(`/${id.unborn}?${preview}`))).toBe(404);
    });

    it('opens only its own entry of a closed type, without what is masked for its maker', async () => {
      const closed = await TestType.define(admin, [field('title'), field('fee')]);
      const [own, other] = await closed.addMany([{ title: 'a', fee: 'hush' }, {}]);
      const rule = { role: 'guest', schema_name: closed.name, actions: ['read', 'update'] };
      await ok(admin.post('/api/admin/permissions', { ...rule, field_mask: ['fee'] }));
      const guest = await suite.cms.addUser(admin, 'guest');
      const query = `?preview=${await tokenFor(guest, closed, own!)}`;
      expect((await ok(publicly(closed).get(query))).map(({ data }: any) => data)).toEqual([
        { title: 'a' },
      ]);
      expect(await statusOf(publicly(closed).get(`/${other}${query}`))).toBe(404);
      await expectRefused(publicly(closed).get(`${query}&filters[fee]=hush`), 422, 'filters[fee]');

      await ok(closed.change([field('title'), field('pay', 'text', { renamed_from: 'fee' })]));
      expect(await statusOf(publicly(closed).get(query))).toBe(401);
    });

    it('takes only a token of its own kind, tenant and hour', async () => {
      const token = await tokenFor(admin, article, id.idea);
      const refusalOf = async (reader: ApiClient, given: string) => {
        const { status, body } = await reader.get(`${article.url}/${id.idea}?preview=${given}`);
        return `${status} ${body.error}`;
      };
      const jwt = new JwtService({ secret: JWT_SECRET });
      const claims = jwt.decode(token);
      expect(claims.exp - claims.iat).toBeCloseTo(3600, -1);
      expect(await refusalOf(nobody, jwt.sign({ ...claims, exp: claims.iat - 1 }))).toMatch(
        /^401 .* expired/,
      );
      expect(await refusalOf(nobody, token.slice(0, -4))).toMatch(/^401 .* not valid/);
      expect(await refusalOf(nobody, admin.headers.authorization!.slice(7))).toMatch(
        /^401 .* not valid/,
      );
      expect(await refusalOf(suite.cms.anonymous, token)).toMatch(/^401 .* another tenant/);
      expect(await statusOf(article.as(nobody.withToken(token)).get())).toBe(401);
    });
  });

  describe('the cache', () => {
    let world: Magazine;
    const rows = {} as Record<'author' | 'tag' | 'article' | 'file', string[]>;

    beforeAll(async () => {
      world = await magazineIn(suite, 'cached');
      rows.file = idsOf([
        await addImage(world.admin, 'a.png'),
        await addImage(world.admin, 'b.png'),
      ]);
      rows.author = await world.author.addMany(rows.file.map((avatar) => ({ name: 'a', avatar })));
      rows.tag = await world.tag.addMany(times(2, () => ({ name: 'a' })));
      rows.article = await world.article.addMany(times(2, (at) => ({ name: 'a', ...linksTo(at) })));
    }, 120_000);

    const linksTo = (at: number) => ({
      author: rows.author[at],
      tags: rows.tag.slice(at),
      body: [
        { _type: 'quote', text: 'a', speaker: rows.author[1 - at], topics: [rows.tag[at]] },
        { _type: 'photo', image: rows.file[at], credit: { by: rows.author[at] } },
      ],
    });

    /** Each depends on another type, or on files, in one way only. */
    const PAGES = [
      'article?fields=author',
      'article?fields=body',
      'article?fields=name&populate=tags&locale=fr',
      'article?fields=name&populate=body.image',
      'article?fields=name&populate=body.credit.by.avatar',
      'author?fields=name&populate=latest.tags',
      'tag?populate=articles.author.avatar&fields=articles.name&locale=fr',
      'tag?filters[or][0][name]=none&filters[or][1][articles.name][starts_with]=a&count=true',
      'tag?populate=*.*&locale=fr',
    ];

    const at = fc.nat(1);
    const type = fc.constantFrom('author' as const, 'tag' as const, 'article' as const);
    const name = fc.constantFrom('a', 'ab', 'b');
    const onEntry = (
      method: string,
      rest: string,
      body: fc.Arbitrary<unknown> = fc.constant(undefined),
    ) =>
      fc
        .tuple(type, at, body)
        .map(([of, n, sent]) => [method, `entries/${of}/${rows[of][n]}${rest}`, sent]);

    it('is never stale after a change to anything that a page populated', async () => {
      const renamed = name.map((each) => ({ data: { name: each } }));
      const change = fc.oneof(
        ...['', '?locale=fr', '/draft'].map((rest) => onEntry('PUT', rest, renamed)),
        ...['/publish', '/publish', '/unpublish', '/undelete'].map((rest) => onEntry('PUT', rest)),
        ...['/publish', '/unpublish'].map((rest) => onEntry('PUT', `${rest}?locale=fr`)),
        ...['', '?locale=fr'].map((rest) => onEntry('DELETE', rest)),
        fc
          .tuple(at, at)
          .map(([n, to]) => ['PUT', `entries/article/${rows.article[n]}`, { data: linksTo(to) }]),
        fc
          .tuple(at, name, fc.boolean())
          .map(([n, alt_text, open]) => [
            'PATCH',
            `media/${rows.file[n]}`,
            { alt_text, public: open },
          ]),
        fc.boolean().map((hide) => {
          const by = belongsTo('by', world.author);
          return [
            'POST',
            'components',
            {
              name: 'credit',
              fields: [
                by,
                field('logo', 'media'),
                field(hide ? 'x' : 'y', 'text', { default: 'new' }),
              ],
            },
          ];
        }),
      );
      const seen = new Map<string, string>();
      let [hits, changes, buster] = [0, 0, 0];
      for (const [method, path, body] of fc.sample(change, { seed: SEED, numRuns: RUNS })) {
        const { status } = await world.admin.send(method as string, `/api/admin/${path}`, body);
        expect(status).toBeLessThan(500);
        for (const page of PAGES) {
          const url = `/api/v1/content/${page}`;
          const kept = await world.anonymous.get(url);
          const fresh = await world.anonymous.get(`${url}&_=${buster++}`);
          expect([path, page, kept.status, kept.text]).toEqual([path, page, 200, fresh.text]);
          if (kept.headers['x-cache'] === 'HIT') hits++;
          if (seen.has(page) && seen.get(page) !== fresh.text) changes++;
          seen.set(page, fresh.text);
        }
      }
      expect(Math.min(hits, changes)).toBeGreaterThan(RUNS / 2);
    }, 300_000);
  });
});
