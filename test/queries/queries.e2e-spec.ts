import { beforeAll, describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { IndexRows } from '../../src/cms/entries/indexing/index-rows.js';
import { Yielder } from '../../src/cms/platform/yielder.js';
import { belongsTo, field, idsOf, manyToMany, TestType, times } from '../content/support.js';
import { ok } from '../support/api-client.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { SENTENCES } from './sentences.js';

describe.each(inThisRun(ENGINES))('queries on %s', (engine) => {
  const suite = useCms(engine, { env: { TZ: 'America/Los_Angeles' } });
  const define = (fields?: object[], options?: object) =>
    TestType.define(suite.root, fields, options);
  const search = (type: TestType, words: string) => type.ids(`?q=${encodeURIComponent(words)}`);

  describe('filters', () => {
    it('take days and times as people write them, whatever the zone of the server', async () => {
      const type = await define([field('day', 'date'), field('at', 'datetime', { indexed: true })]);
      const [first, second] = await type.addMany([
        { day: '2030-05-01', at: '2030-05-01T23:59:59.9999Z' },
        { day: '2030-05-20', at: '2030-05-02T00:00:00Z' },
      ]);
      const created = (await ok(type.get())).map((entry: any) => entry.created_at.slice(0, 10));
      for (const [query, expected] of [
        ['filters[day][gte]=2030-05-01', [second, first]],
        ['filters[day][$gt]=2030-05-01', [second]],
        ['filters[day][_LT]=2030-05-20', [first]],
        ['filters[at]=2030-05-01', [first]],
        ['filters[at][lte]=2030-05-01', [first]],
        ['filters[at][gt]=2030-05-01', [second]],
        ['filters[at][gt]=2030-05-01T23:59:59.999Z', [second, first]],
        ['filters[at]=2030-05-02T02:00:00+02:00', [second]],
        ['filters[at][gte]=2030-05-02 02:00+0200', [second]],
        [
          `filters[created_at][in][0]=${created[0]}&filters[created_at][in][1]=${created[1]}`,
          [second, first],
        ],
      ] as const) {
        expect([query, await type.ids(`?${query}`)]).toEqual([query, expected]);
      }
      expect(await type.ids(`?filters[created_at]=${created[0]}`)).toContain(second);
    });

    it("prefer a type's own field to a built-in", async () => {
      const type = await define([
        field('id', 'number'),
        field('created_at'),
        field('_deleted', 'boolean'),
      ]);
      const [a, b] = await type.addMany([
        { id: 2, created_at: 'spring', _deleted: true },
        { id: 1, created_at: 'winter' },
      ]);
      expect(await type.ids('?sort=id')).toEqual([b, a]);
      expect(
        await type.ids('?filters[id]=2&filters[created_at]=spring&filters[_deleted]=true'),
      ).toEqual([a]);
    });

    it('take slugs, emails and numbers as they are typed into an address', async () => {
      const type = await define([field('slug', 'uid'), field('to', 'email'), field('n', 'number')]);
      const [id] = await type.addMany([{ slug: 'a', to: 'ann+shop@example.com', n: -0.5 }, {}]);
      const query = '?filters[slug]=%20a&filters[to]=ann+shop@example.com%20&filters[n]=-.5';
      expect(await type.ids(query)).toEqual([id]);
      expect((await type.get('?filters[to][in]=a@example.com,b@example.com')).status).toBe(422);
    });

    it('keep values as text', async () => {
      const type = await define();
      const texts = [
        '100%',
        'a_b',
        "'; drop table entries; --",
        '[a-z]',
        '*?',
        '\\',
        '(?i).',
        'ΟΔΟΣ',
      ];
      const ids = await type.addMany([...texts, 'plain axb 1000'].map((title) => ({ title })));
      for (const [at, text] of texts.entries()) {
        const part = encodeURIComponent(text.toLowerCase());
        expect([text, await type.ids(`?filters[title][contains]=${part}`)]).toEqual([
          text,
          [ids[at]],
        ]);
      }
    });

    it('mean what they mean to Strapi and Directus, in their spelling', async () => {
      const type = await define();
      const [upper, lower, none] = await type.addMany([{ title: 'Été*' }, { title: 'été' }, {}]);
      for (const [filters, expected] of [
        [
          ['[contains]=Ét', '[$containsi]=Ét', '[_icontains]=Ét'],
          [lower, upper],
        ],
        [['[$contains]=Ét', '[_contains]=Ét', '[$contains]=*'], [upper]],
        [['[ne]=été'], [none, upper]],
        [['[$ne]=été', '[_neq]=été'], [upper]],
      ] as const) {
        for (const filter of filters) {
          const found = await type.ids(`?filters[title]${encodeURI(filter)}`);
          expect([filter, found]).toEqual([filter, expected]);
        }
      }
    });

    it('list softly deleted entries for editors only', async () => {
      const type = await define([field('slug', 'uid', { unique: true })], {
        with_soft_delete: true,
      });
      const [gone] = await type.addMany([{ slug: 'gone' }, { slug: 'kept' }]);
      await ok(type.delete(gone!));
      expect(await type.ids('?filters[_deleted]=true&filters[slug]=gone&q=gon')).toEqual([gone]);
      const viewer = await suite.cms.addUser(suite.root, 'viewer');
      expect((await type.as(viewer).get('?filters[_deleted]=true')).status).toBe(403);
    });

    it("don't reach a type that an API key may not use", async () => {
      const tag = await define();
      const type = await define([manyToMany('tags', tag)]);
      const body = { name: 'site', roles: ['viewer'], schemas: [type.name] };
      const { raw_key } = await ok(suite.root.post('/api/admin/api-keys', body));
      const site = type.as(suite.cms.anonymous.with({ 'x-api-key': raw_key }));
      expect((await site.get('?filters[tags][title][$eq]=a')).status).toBe(403);
    });
  });

  describe('refusals', () => {
    let type: TestType;
    let sorted: string;

    beforeAll(async () => {
      const tag = await define([field('label')]);
      type = await define([
        field('title'),
        field('n', 'number'),
        field('at', 'datetime'),
        field('slug', 'uid'),
        field('extra', 'json'),
        manyToMany('tags', tag),
      ]);
      await type.addMany([{}, {}]);
      sorted = (await ok(type.get('/cursor?sort=-n&limit=1'))).next_cursor;
    });

    it.each([
      ['filters[titel]=a', 'filters[titel]', 'title, n'],
      ['filters[n][between]=1', 'filters[n][between]', 'gte, contains or starts_with'],
      ['filters[n][contains]=1', 'filters[n][contains]', 'gt or gte'],
      ['filters[n][_in]=1,2', 'filters[n][_in]', 'repeat the parameter'],
      ['filters[title][_in]=a,b', 'filters[title][_in]', 'repeat the parameter'],
      ['filters[slug][in]=a,b', 'filters[slug][in]', 'repeat the parameter'],
      ['filters[tags.label][$ne]=a', 'filters[tags.label][$ne]', 'use [ne]'],
      ['filters[$not][n][$eq]=1', 'filters[$not][n][$eq]', 'use [ne]'],
      ['filters[or][n]=1', 'filters[or][n]', 'filters[or][0][<field>]'],
      ['filters[or][0][titel]=1', 'filters[or][0][titel]', 'title, n'],
      ['filters[or][0][_deleted]=true', 'filters[or][0][_deleted]', 'write filters[_deleted]'],
      [`filters${'[or][0]'.repeat(4)}[n]=1`, `filters${'[or][0]'.repeat(4)}[n]`, '3 deep'],
      ['count=maybe', 'count', 'true or false'],
      ['populate=tags.nothing', 'populate', 'nothing is not a relation or a file of'],
      ['populate=*.*.*.*.*', 'populate', 'at most 4'],
      ['fields=tags.label', 'fields', 'populated relation'],
      [times(37, (at) => `filters[n${'+'.repeat(at)}][ne]=1`).join('&'), 'filters', 'at most 36'],
      ['filters[n][null]=maybe', 'filters[n][null]', 'true or false'],
      ['filters[n]=1&filters[n]=2', 'filters[n]', '[in]'],
      ['filters[at][gt]=2030-05-01T10:00', 'filters[at][gt]', 'no time zone'],
      ['filters[extra]=1', 'filters[extra]', 'use null'],
      ['filters[tags.name]=a', 'filters[tags.name]', 'label'],
      ['filters[title][contains]=%00', 'filters[title][contains]', 'NUL'],
      [times(201, (at) => `filters[n][in]=${at}`).join('&'), 'filters[n][in]', '200'],
      ['sort=titel', 'sort', 'title, n, at or slug'],
      ['sort=title:up', 'sort', 'title:desc'],
      ['sort=tags', 'sort', 'text, numbers'],
      ['sort=n,at,title,id', 'sort', 'at most 3'],
      ['fields=titel', 'fields', 'title'],
      ['fields=tags', 'fields', 'populate=tags'],
      ['q=a&q=b', 'q', 'once'],
      [`q=${'a+'.repeat(65)}`, 'q', '64 words'],
      ['cursor=SORTED&sort=n', 'cursor', 'sort=-n'],
      ['cursor=SORTEDx', 'cursor', 'next_cursor'],
      ['status=draft', 'status', 'filters, sort'],
    ])('name the parameter and what would work, in case %#', async (query, named, advice) => {
      const { status, body } = await type.get(`/cursor?${query.replace('SORTED', sorted)}`);
      expect({ status, ...body }).toMatchObject({
        status: 422,
        errors: [{ field: named, message: expect.stringContaining(advice) }],
      });
    });

    it.each(['populate[tags]', 'populate[tags][fields][0]', 'sort[n]', 'fields[post]', 'q[0]'])(
      'refuse %s, which would have no effect',
      async (name) => {
        const { status, body } = await type.get(`?${name}=title`);
        expect([status, body.errors[0].field]).toEqual([422, name]);
      },
    );

    it('spare a count what only a list reads', async () => {
      expect(await type.count('?populate=*&fields=titel')).toBe(2);
    });

    it.each(['', '/cursor', '/count'])('spare what is known on "%s"', async (route) => {
      const query = 'filters[n][gt]=1&sort[0]=n:DESC&q=a&fields=title&populate=tags';
      await ok(suite.root.get(`${type.url}${route}?${query}`));
      await ok(suite.root.get(`/api/admin/entries/${type.name}${route}?${query}`));
    });
  });

  describe('a cursor', () => {
    it('keeps its sort, and neither repeats nor skips while others write', async () => {
      const type = await define([field('n', 'number', { indexed: true })]);
      const ids = await type.addMany([{ n: 3 }, { n: 2 }, { n: 2 }, { n: 1 }, {}]);
      const first = await ok(type.get('/cursor?sort=n:desc&limit=2'));
      await ok(type.delete(ids[1]!));
      await type.add({ n: 9 });
      const rest = await ok(type.get(`/cursor?cursor=${first.next_cursor}`));
      expect(idsOf([...first.data, ...rest.data])).toEqual(ids);
    });

    it('goes by created_at, within a range, where the ids are in another order', async () => {
      const type = await define();
      const ids = await type.addMany(times(5, () => ({})));
      const stamps = ['02T00:00:00.000', '01T23:59:59.999', '03T10:00:00.500', '02T00:00:00.000'];
      for (const [at, stamp] of stamps.entries()) {
        await suite.database.query(
          `update entries set created_at = '2020-05-${stamp}Z' where id = '${ids[at]}'`,
        );
      }
      for (const [query, expected] of [
        ['sort=-created_at', [4, 2, 0, 3, 1]],
        ['sort=created_at', [1, 0, 3, 2, 4]],
        ['sort=-created_at,-id', [4, 2, 3, 0, 1]],
        ['sort=-created_at&filters[created_at]=2020-05-02', [0, 3]],
        ['sort=-created_at&filters[created_at][lt]=2020-05-03T10:00:00.5001Z', [2, 0, 3, 1]],
        ['sort=created_at&filters[created_at][gt]=2020-05-01T23:59:59.999Z', [0, 3, 2, 4]],
      ] as const) {
        const found: number[] = [];
        for (let cursor: string | null = ''; cursor !== null;) {
          const page = await ok(type.get(`/cursor?${query}&limit=1&cursor=${cursor}`));
          found.push(...idsOf(page.data).map((id) => ids.indexOf(id)));
          cursor = page.next_cursor;
        }
        expect([query, found]).toEqual([query, expected]);
      }
    });
  });

  describe('a search', () => {
    it('finds what a reader sees, and takes no word as syntax', async () => {
      const type = await define([
        field('title'),
        field('body', 'rich_text'),
        field('extra', 'json'),
      ]);
      const body =
        '<p title="a > hidden">Quiet</p><p><b>Z</b>eppelin caf&eacute; &#220;ber&nbsp;uns</p>' +
        '<script>unseen()</script><!-- remark --> [docs](https://example.com/target) 東京都 and';
      const [id] = await type.addMany([
        { title: 'Straße', body, extra: 'payload' },
        { title: 'other' },
      ]);
      for (const words of [
        'quiet zepp',
        'CAFÉ uber UNS',
        'strasse',
        'docs',
        '東京',
        '"quiet" AND (zep*',
        id!.toUpperCase(),
      ]) {
        expect([words, await search(type, words)]).toEqual([words, [id]]);
      }
      for (const words of [
        'zepp quiet',
        'hidden',
        'unseen',
        'remark',
        'target',
        'nbsp',
        'payload',
        'quiet OR other',
        "quiet' | other:*",
        '*',
      ]) {
        expect([words, await search(type, words)]).toEqual([words, []]);
      }
      expect(await search(type, ' ')).toHaveLength(2);
    });

    it.each([
      'Add a `<script>` tag. Zeppelin. End it with `</script>`.',
      'The <style> element of a zeppelin',
      'An arrow <!-- points to the zeppelin',
      'Zep\u00adpe\u00adlin',
      '&Zcaron;eppelin&trade;',
    ])('finds the zeppelin in %j', async (body) => {
      const type = await define([field('body', 'rich_text')]);
      const id = await type.add({ body });
      expect(await search(type, 'zeppelin')).toEqual([id]);
    });

    it('finds real words in every script, with or without their optional marks', async () => {
      const type = await define();
      const ids = await type.addMany(SENTENCES.map(([, title]) => ({ title })));
      const wrong: string[] = [];
      for (const [at, [language, sentence, finds, misses = []]] of SENTENCES.entries()) {
        for (const words of [sentence, ...finds, ...misses]) {
          const isFound = (await search(type, words)).includes(ids[at]!);
          if (isFound === misses.includes(words)) wrong.push(`${language}: ${words}`);
        }
      }
      expect(wrong).toEqual([]);
    });

    it('puts the title first, then repeated words, then the newest', async () => {
      const type = await define([field('title'), field('body')]);
      const [titled, repeated, old, recent] = await type.addMany([
        { title: 'Zeppelins' },
        { body: 'zeppelin zeppelin zeppelin' },
        { body: 'zeppelin' },
        { body: 'zeppelin' },
      ]);
      expect(await search(type, 'zeppelin')).toEqual([titled, repeated, recent, old]);
    });

    it('takes an entry with more words than the index holds', async () => {
      const type = await define();
      const words = times(150_000, (at) => `w${at.toString(36)}`);
      const id = await type.add({ title: words.join(' ') });
      expect(await search(type, `${words[40_000]} w0`)).toEqual([id]);
    });

    it('stays right as the newest entries are deleted, changed and replaced', async () => {
      const type = await define();
      // Each long one has SQLite's index take in those that came before it.
      const long = times(2000, (at) => `w${at}`).join(' ');
      const titles = ['alpha', `alpha ${long}`, 'alpha', `alpha ${long}`, 'alpha'];
      const ids = await type.addMany(titles.map((title) => ({ title })));
      await ok(type.delete(ids[3]!));
      for (const at of [2, 4]) await ok(type.put(ids[at]!, { title: 'beta' }));
      await ok(type.delete(ids[4]!));
      const added = await type.addMany([{ title: 'beta' }, { title: long }]);
      expect([await type.count('?q=alpha'), await type.count('?q=beta')]).toEqual([2, 2]);
      expect(await type.ids('?q=beta&sort=title')).toEqual([ids[2], added[0]]);
      await ok(
        type.change([field('title'), field('state', 'text', { required: true, default: 'gamma' })]),
      );
      expect([await type.count('?q=alpha+gamma'), await type.count('?q=gamma')]).toEqual([2, 5]);
    });

    it('follows updates, drafts, restores and changes of the type', async () => {
      const options = { with_draft_publish: true };
      const [a, b] = [field('a', 'text', { indexed: true }), field('b', 'text', { indexed: true })];
      const type = await define([a, b], options);
      const id = await type.add({ a: 'first', b: 'zulu' });
      const other = await type.add({ a: 'x', b: 'y' });
      const found = () =>
        Promise.all(
          ['first', 'second', 'zulu'].map(async (word) => (await search(type, word)).length),
        );

      await ok(type.act(id, 'draft', { data: { a: 'second' } }));
      expect(await found()).toEqual([1, 0, 1]);
      await ok(type.act(id, 'publish'));
      expect(await found()).toEqual([0, 1, 1]);
      const [revision] = await ok(type.get(`/${id}/revisions`));
      await ok(type.act(id, `revisions/${revision.id}/restore`));
      expect([await found(), await type.ids('?sort=a')]).toEqual([
        [1, 0, 1],
        [id, other],
      ]);

      await ok(
        type.changeFirstVersion(
          [
            { ...a, renamed_from: 'b' },
            { ...b, renamed_from: 'a' },
          ],
          options,
        ),
      );
      expect(await type.ids('?sort=a')).toEqual([other, id]);
      await ok(
        type.change([b, field('c', 'text', { required: true, default: 'second' })], options),
      );
      expect(await found()).toEqual([1, 2, 0]);
    });
  });

  it('give only the fields that are asked for, and those that are populated', async () => {
    const person = await define();
    const type = await define([field('title'), field('slug'), belongsTo('author', person)]);
    const author = await person.add({ title: 'Ada' });
    const id = await type.add({ title: 'a "b" \\', slug: 'a', author });
    expect((await ok(type.get('?fields=title,id')))[0].data).toEqual({ title: 'a "b" \\' });
    expect(await type.data(id, '?fields=slug, author')).toEqual({ slug: 'a', author_id: author });
    expect(await type.data(id, '?fields=slug&populate=author')).toEqual({
      slug: 'a',
      author: { id: author, title: 'Ada' },
    });
  });

  describe('a conditional read', () => {
    it('is 304 until its answer changes, through a relation too', async () => {
      const tag = await define();
      const type = await define([manyToMany('tags', tag)]);
      const target = await tag.add({ title: 'a' });
      const id = await type.add({ tags: [target] });
      const through = ['?populate=tags', '/cursor?populate=tags', '/count?filters[tags.title]=a'];
      for (const [at, rest] of [
        ...through,
        `/${id}?populate=tags`,
        `/${id}/relations/tags`,
      ].entries()) {
        const { etag = '', 'cache-control': caching } = (await type.get(rest)).headers;
        // As `fetch` sends it, through a proxy that compresses.
        const headers = { 'if-none-match': `"x", W/${etag}`, 'cache-control': 'no-cache' };
        const again = () => suite.root.get(type.url + rest, { headers });
        expect(caching).toBe('private, no-cache, max-age=0');
        expect(await again()).toMatchObject({ status: 304, text: '', headers: { etag } });
        await ok(tag.put(target, { title: at % 2 ? 'a' : 'b' }));
        expect((await again()).status).toBe(200);
      }
    });

    it.each([10, 600_000])("has the write's tag, for an entry of twice %d bytes", async (size) => {
      const type = await define([field('a'), field('b')]);
      const id = await type.add({ a: 'x'.repeat(size) });
      const { etag = '' } = (await type.put(id, { b: 'y'.repeat(size) })).headers;
      const read = await suite.root.get(`${type.url}/${id}`, {
        headers: { 'if-none-match': etag },
      });
      expect([etag.slice(0, 3), read.status]).toEqual(['"2-', 304]);
    });
  });

  describe('with no sign-in', () => {
    let closed: TestType;
    let open: TestType;
    let id: string;
    const nobody = () => suite.cms.anonymous;

    beforeAll(async () => {
      closed = await define();
      const fields = [field('title'), belongsTo('owner', closed), manyToMany('fans', closed)];
      open = await define([...fields, field('old')], { public_read: true });
      id = await open.add({ title: 'Home', old: 'removed' });
      await ok(open.change(fields));
      await ok(suite.root.post('/api/admin/tenants', { slug: 'acme', name: 'Acme' }));
      const theirs = open.as(suite.root.inTenant('acme'));
      await ok(theirs.change([field('title')], { public_read: true }));
      await theirs.add({ title: 'Acme' });
    });

    it('a public type is read without its removed fields, in the tenant that is named', async () => {
      const answer = await open.as(nobody()).get(`/${id}`);
      expect(answer.body.data).toEqual({ title: 'Home', owner_id: null });
      expect(answer.headers.vary).toContain('X-Tenant-ID');
      const acme = [{ data: { title: 'Acme' } }];
      expect(await ok(nobody().get(`${open.url}?tenant=ACME`))).toMatchObject(acme);
      expect(await ok(nobody().inTenant('acme').get(open.url))).toMatchObject(acme);
    });

    it('a caller who has signed in may not use ?tenant=', async () => {
      expect((await open.get('?tenant=acme')).body.errors).toMatchObject([{ field: 'tenant' }]);
    });

    it('all else is 401', async () => {
      const paths = [
        ...[`/${id}/revisions`, `/${id}/draft`, `/${id}/dependents`, `/${id}/relations/fans`],
        ...['?populate=owner', '?filters[owner.title]=a', '?filters[fans][null]=true'],
        ...[
          '?filters[_deleted]=true',
          '?tenant=nobody',
          '?tenant=%00',
          '?tenant=acme&tenant=default',
        ],
      ].map((rest) => open.url + rest);
      paths.push(closed.url, `${closed.url}?limit=x`, `${closed.url}/x`, '/api/v1/content/unknown');
      paths.push(`/api/admin/entries/${open.name}`, `/api/admin/schemas/${open.name}`);
      for (const path of paths)
        expect([path, (await nobody().get(path)).status]).toEqual([path, 401]);
      expect((await open.as(nobody()).post({})).status).toBe(401);
      expect((await open.as(nobody().withToken('a.b.c')).get()).status).toBe(401);
    });

    it('a type that stops being public is closed at once', async () => {
      const type = await define(undefined, { public_read: true });
      await ok(type.as(nobody()).get());
      await ok(type.change([field('title')], { public_read: false }));
      expect((await type.as(nobody()).get()).status).toBe(401);
    });
  });

  it('have, after any changes of a type, the index that would be made anew', async () => {
    const text = fc.constantFrom(
      'new',
      'new new',
      'Old new',
      'tea',
      'a b c d e f g h i j k l m n o p q',
    );
    const traits = { indexed: fc.boolean(), private: fc.boolean(), required: fc.boolean() };
    const anyField = (name: string, field_type: string, value: fc.Arbitrary<unknown>) =>
      fc.record({
        name: fc.constant(name),
        field_type: fc.constant(field_type),
        default: value,
        ...traits,
      });
    const definitions = fc
      .tuple(
        ...['a', 'b', 'c'].map((name) => anyField(name, 'text', text)),
        anyField('n', 'number', fc.nat()),
      )
      .chain((fields) => fc.shuffledSubarray(fields, { minLength: 1 }));
    const inOrder = (rows: any[]) => rows.map((row) => JSON.stringify(row)).sort();
    const plain = ({ entry_id, terms, sort_keys }: any) => [
      entry_id,
      terms.split(' ').sort(),
      Object.entries(typeof sort_keys === 'string' ? JSON.parse(sort_keys) : sort_keys).sort(),
    ];
    const places = (row: any) => [row.entry_id, row.field_key, row.ascending, row.descending];

    for (const seed of [1, 2, 3, 4, 5, 6]) {
      const options = { with_soft_delete: true };
      const type = await define([field('a'), field('b')], options);
      const values = fc.record({ a: text, b: fc.option(text) }, { requiredKeys: [] });
      const ids = await type.addMany(fc.sample(values, { seed, numRuns: 12 }));
      await ok(type.delete(ids[0]!));
      const ofType = `in (${ids.map((id) => `'${id}'`).join()})`;
      for (const fields of fc.sample(definitions, { seed, numRuns: 4 })) {
        await ok(type.change(fields, options));
        const entries: any[] = await suite.database.query(
          `select * from entries where id ${ofType}`,
        );
        const rows = new IndexRows({ id: entries[0].type_id, fields } as any, new Yielder());
        const wanted = await Promise.all(entries.map((entry) => rows.of(entry)));
        const stored = (table: string) =>
          suite.database.query(`select * from ${table} where entry_id ${ofType}`);
        expect(inOrder((await stored('entry_index')).map(plain))).toEqual(
          inOrder(wanted.map(({ index }) => plain(index))),
        );
        expect(inOrder((await stored('entry_order')).map(places))).toEqual(
          inOrder(wanted.flatMap(({ order }) => order.map(places))),
        );
      }
    }
  });

  it("leave nothing of a deleted tenant in the index, which still matches the others' entries", async () => {
    const tenant = await ok(
      suite.root.post('/api/admin/tenants', { slug: 'leaver', name: 'Leaver' }),
    );
    const fields = [field('title', 'text', { indexed: true })];
    const type = await TestType.define(suite.root.inTenant('leaver'), fields);
    await type.addMany(times(200, () => ({ title: 'farewell' })));
    const left = () =>
      suite.database.query(`select entry_id from entry_index where terms like '%farewell%'
        union all select entry_id from entry_order where ascending like '%farewell%'`);
    expect(await left()).toHaveLength(400);
    await ok(suite.root.delete(`/api/admin/tenants/${tenant.id}`));
    expect(await left()).toEqual([]);
    if (engine === 'postgres') return;
    const check = "insert into entry_search (entry_search, rank) values ('integrity-check', 1)";
    await expect(suite.database.query(check)).resolves.toEqual([]);
  });
});
