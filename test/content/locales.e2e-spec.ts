import { beforeAll, describe, expect, it } from '@jest/globals';
import { ok, type ApiClient } from '../support/api-client.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';
import { Subscriber, TO_LOOPBACK } from '../webhooks/subscriber.js';
import { belongsTo, expectConflict, expectRefused, field, idsOf } from './support.js';
import { manyToMany, SCHEMAS, statusOf, TestType } from './support.js';

const LOCALES = '/api/admin/localization/locales';
const SETTINGS = {
  default_locale: 'en',
  enabled_locales: ['en', 'fr', 'fr-CA', 'de', 'es'],
  fallback_chain: ['es'],
};
const localized = (name: string, type = 'text', more = {}) =>
  field(name, type, { localized: true, ...more });
const FIELDS = [
  localized('title', 'text', { required: true }),
  localized('body'),
  field('price', 'number'),
];
const PUBLIC = { public_read: true, with_draft_publish: true };
const ENGLISH = { title: 'Hello', body: 'Text', price: 5 };

describe.each(inThisRun(ENGINES))('locales on %s', (engine) => {
  const suite = useCms(engine, { env: TO_LOOPBACK });
  const define = (fields: object[] = FIELDS, options: object = PUBLIC) =>
    TestType.define(suite.root, fields, options);
  const translate = (type: TestType, id: string, data: object, locale = 'fr') =>
    ok(type.put(`${id}?locale=${locale}`, data));
  const shown = (type: TestType, id: string, query = 'locale=fr') =>
    type.as(suite.cms.anonymous).data(id, `?${query}`);
  const stateOf = async (type: TestType, id: string) => (await ok(type.get(`/${id}`))).translations;

  async function newTenant(slug: string): Promise<ApiClient> {
    await ok(suite.root.post('/api/admin/tenants', { slug, name: slug }));
    return suite.root.inTenant(slug);
  }

  beforeAll(() => ok(suite.root.put(LOCALES, SETTINGS)));

  it('has settings for each tenant, in standard spelling, and names what is wrong with them', async () => {
    const admin = await newTenant('settings');
    const first = { default_locale: 'en', enabled_locales: ['en'], fallback_chain: [], version: 1 };
    expect(await ok(admin.get(LOCALES))).toEqual(first);
    const saved = await ok(admin.put(LOCALES, { enabled_locales: ['EN', ' fr_ca', 'fr-CA'] }));
    expect(saved).toEqual({ ...first, enabled_locales: ['en', 'fr-CA'], version: 2 });
    expect(await ok(admin.put(LOCALES, saved))).toEqual(saved);
    expect(await statusOf(admin.put(LOCALES, first))).toBe(412);
    const bad = { default_locale: 'de', enabled_locales: ['en', 'French'], fallback_chain: ['it'] };
    await expectRefused(
      admin.put(LOCALES, bad),
      422,
      'enabled_locales.1',
      'default_locale',
      'fallback_chain.0',
    );
  });

  it('falls back field by field: the locale, its language, the chain, the default', async () => {
    const page = await define([...FIELDS, localized('note'), localized('tail')]);
    const id = await page.add({ ...ENGLISH, note: 'Note', tail: 'End' });
    const bare = await page.add(ENGLISH);
    await translate(page, id, { title: 'Bonjour', body: 'Texte' });
    await translate(page, id, { title: 'Hola', body: 'Texto', note: 'Nota' }, 'es');
    const site = page.as(suite.cms.anonymous);
    expect(await ok(site.get(`/${id}?locale=fr-CA`))).toMatchObject({ resolved_locale: 'fr' });
    await translate(page, id, { title: 'Allô' }, 'fr-CA');

    const read = await ok(site.get(`/${id}?locale=fr_ca`));
    expect(read.data).toEqual({
      title: 'Allô',
      body: 'Texte',
      note: 'Nota',
      tail: 'End',
      price: 5,
      _status: 'published',
    });
    expect(read.resolved_locale).toBe('fr-CA');
    expect(Object.keys(read)).not.toContain('translations');
    expect(await page.data(id)).toEqual({
      ...ENGLISH,
      note: 'Note',
      tail: 'End',
      _status: 'published',
    });
    expect((await ok(page.get(`/${id}?locale=fr`))).fallback_fields).toEqual(['note', 'tail']);
    expect((await shown(page, id, 'locale=fr-BE')).title).toBe('Bonjour');
    expect(await ok(site.get(`/${bare}?locale=de`))).toMatchObject({ resolved_locale: 'en' });

    expect(await site.ids('?locale=fr&fallback=false')).toEqual([id]);
    expect(await site.count('?locale=de&fallback=false')).toBe(0);
    expect(await statusOf(site.get(`/${bare}?locale=fr&fallback=false`))).toBe(404);
    await expectRefused(site.get('?locale=it'), 422, 'locale');
    await expectRefused(site.get('?locale=fr&fallback=never'), 422, 'fallback');

    await translate(page, id, { title: null });
    expect((await shown(page, id)).title).toBe('Hola');
  });

  it('changes only the locale that a write names', async () => {
    const page = await define();
    const plain = await define([field('title')]);
    const [id, plainId] = [await page.add(ENGLISH), await plain.add({ title: 'Hello' })];
    const read = await translate(page, id, { title: 'Bonjour', body: 'Texte' });
    expect((await ok(suite.root.put(`${page.url}/${id}?locale=fr`, read))).version).toBe(
      read.version,
    );

    await expectRefused(page.put(`${id}?locale=fr`, { price: 6 }), 422, 'price');
    await expectRefused(page.put(`${id}?locale=fr`, { title: 7 }), 422, 'title');
    await expectRefused(page.put(id, { 'title@fr': null }), 422, 'title@fr');
    for (const locale of ['it', 'fr-BE', '', 'fr&locale=de']) {
      await expectRefused(page.put(`${id}?locale=${locale}`, { title: 'x' }), 422, 'locale');
    }
    await expectRefused(plain.put(`${plainId}?locale=fr`, { title: 'x' }), 422, 'locale');
    await expectRefused(plain.delete(`${plainId}?locale=fr`), 422, 'locale');
    await expectRefused(page.delete(`${id}?locale=en`), 422, 'locale');
    expect(await statusOf(page.delete(`${id}?locale=de`))).toBe(404);

    await ok(page.delete(`${id}?locale=fr`));
    expect(await shown(page, id)).toMatchObject(ENGLISH);
    expect(await stateOf(page, id)).toEqual({});
    expect(await page.ids('?locale=fr&q=bonjour')).toEqual([]);
  });

  it('creates an entry in another locale, unless the default locale would lack a value', async () => {
    const create = (type: TestType) =>
      suite.root.post(`${type.url}?locale=fr`, { data: { body: 'Texte', price: 5 } });
    await expectRefused(create(await define()), 422, 'title');
    const page = await define(FIELDS.slice(1));
    const { id, ...created } = await ok(create(page));
    expect(created).toMatchObject({ data: { body: 'Texte', price: 5 }, resolved_locale: 'fr' });
    expect(await page.data(id)).toEqual({ price: 5, _status: 'published' });
    expect(await page.ids('?locale=fr&q=texte')).toEqual([id]);
  });

  it('keeps values unique within each locale, through the bin too', async () => {
    const page = await define([localized('slug', 'uid', { unique: true })], {
      with_soft_delete: true,
    });
    const [a, b] = [await page.add({ slug: 'a' }), await page.add({ slug: 'b' })];
    await translate(page, a, { slug: 'chat' });
    await expectRefused(page.put(`${b}?locale=fr`, { slug: 'chat' }), 409, 'slug');
    await translate(page, b, { slug: 'chat' }, 'de');
    expect(await page.ids('?locale=fr&filters[slug]=chat')).toEqual([a]);
    expect(await page.ids('?locale=fr&filters[slug]=a')).toEqual([]);
    expect(await page.ids('?locale=fr&filters[slug]=b')).toEqual([b]);

    await ok(page.delete(a));
    await translate(page, b, { slug: 'chat' });
    await expectConflict(page.act(a, 'undelete'), /slug/);
    await ok(page.delete(`${b}?locale=fr`));
    await ok(page.act(a, 'undelete'));
    expect(await page.ids('?locale=fr&filters[slug]=chat')).toEqual([a]);
  });

  it('drafts, publishes and hides each translation by itself', async () => {
    const page = await define();
    const site = page.as(suite.cms.anonymous);
    const id = await page.add(ENGLISH);
    expect(await statusOf(page.act(id, 'publish?locale=fr'))).toBe(404);
    await ok(page.act(id, 'draft', { data: { body: 'Later' } }));
    await ok(page.act(id, 'draft?locale=de', { data: { title: 'Hallo' } }));
    const draft = await ok(page.act(id, 'draft?locale=fr', { data: { title: 'Bonjour' } }));
    expect(draft).toMatchObject({
      changed_fields: ['title'],
      data: { title: 'Bonjour', body: 'Text' },
    });
    expect((await ok(page.get(`/${id}/draft?locale=fr`))).data).toEqual(draft.data);
    expect(await ok(site.get(`/${id}?locale=fr`))).toMatchObject({
      data: ENGLISH,
      resolved_locale: 'en',
    });

    await ok(page.act(id, 'publish?locale=fr'));
    expect(await shown(page, id)).toMatchObject({ title: 'Bonjour', body: 'Text' });
    expect(await ok(page.get(`/${id}`))).toMatchObject({
      has_draft: true,
      translations: {
        fr: { status: 'published', has_draft: false },
        de: { status: 'draft', has_draft: true },
      },
    });
    await ok(page.act(id, 'publish'));
    expect(await shown(page, id, 'locale=de')).toMatchObject({ title: 'Hello', body: 'Later' });
    await ok(page.delete(`${id}/draft?locale=de`));
    expect(Object.keys(await stateOf(page, id))).toEqual(['fr']);

    await expectRefused(page.act(id, 'unpublish?locale=en'), 422, 'locale');
    await ok(page.act(id, 'unpublish?locale=fr'));
    expect((await shown(page, id)).title).toBe('Hello');
    expect(await page.data(id, '?locale=fr')).toMatchObject({ title: 'Bonjour', _status: 'draft' });
    for (const query of ['q=bonjour', 'filters[title]=Bonjour', 'filters[title][contains]=jour']) {
      expect(await site.ids(`?locale=fr&${query}&filters[_status][ne]=published`)).toEqual([]);
      expect(await page.ids(`?locale=fr&${query}`)).toEqual([]);
      expect(await page.ids(`?locale=fr&${query}&filters[_status]=draft`)).toEqual([id]);
    }
    await expectConflict(page.change(FIELDS, { with_draft_publish: false }), /translation into fr/);

    await ok(page.act(id, 'publish?locale=fr'));
    expect(await site.ids('?locale=fr&q=bonjour')).toEqual([id]);
    await ok(page.act(id, 'unpublish'));
    expect(await statusOf(site.get(`/${id}?locale=fr`))).toBe(404);
  });

  it('keeps a schedule for each translation', async () => {
    const page = await define();
    const id = await page.add(ENGLISH);
    const [soon, late] = [1500, 1e9].map((ms) => new Date(Date.now() + ms).toISOString());
    for (const [locale, publish_at] of [
      ['fr', soon],
      ['fr-CA', soon],
      ['de', late],
    ]) {
      await ok(page.act(id, `draft?locale=${locale}`, { data: { title: locale } }));
      await ok(page.act(id, `publish?locale=${locale}`, { publish_at }));
    }
    for (const locale of ['fr', 'fr-CA']) {
      await eventually(async () =>
        expect((await shown(page, id, `locale=${locale}`)).title).toBe(locale),
      );
    }
    expect(await ok(page.get(`/${id}`))).toMatchObject({
      publish_at: null,
      translations: { fr: { publish_at: null }, de: { status: 'draft', publish_at: late } },
    });
    await ok(page.delete(`${id}/schedule?locale=de`));
    expect((await stateOf(page, id)).de).toMatchObject({ publish_at: null, has_draft: true });
  });

  it('marks a translation outdated until its changed fields are sent again', async () => {
    const page = await define();
    const id = await page.add(ENGLISH);
    const outdated = async () => (await stateOf(page, id)).fr.outdated_fields;
    await translate(page, id, { title: 'Bonjour' });
    await ok(page.put(id, { price: 6, body: 'Not translated' }));
    expect(await outdated()).toEqual([]);
    await ok(page.put(id, { title: 'Hi' }));
    expect((await stateOf(page, id)).fr).toMatchObject({
      outdated: true,
      outdated_fields: ['title'],
    });
    await translate(page, id, { title: 'Bonjour' });
    expect(await outdated()).toEqual([]);

    await ok(page.put(id, { title: 'Bye' }));
    const review = () => ok(page.act(id, 'draft?locale=fr', { data: { title: 'Adieu' } }));
    await review();
    await ok(page.put(id, { title: 'Farewell' }));
    await ok(page.act(id, 'publish?locale=fr'));
    expect(await outdated()).toEqual(['title']);
    await review();
    await ok(page.delete(`${id}/draft?locale=fr`));
    expect(await outdated()).toEqual(['title']);
    await review();
    await ok(page.act(id, 'publish?locale=fr'));
    expect(await outdated()).toEqual([]);
  });

  it('gives relations their own links in a locale, and populates in it', async () => {
    const tag = await define([localized('label')]);
    const [one, two] = [await tag.add({ label: 'One' }), await tag.add({ label: 'Two' })];
    await translate(tag, two, { label: 'Deux' });
    await translate(tag, one, { label: 'Caché', _status: 'draft' });
    const page = await define([
      { ...manyToMany('tags', tag), localized: true },
      belongsTo('main', tag, { localized: true, required: true }),
    ]);
    const id = await page.add({ tags: [one], main: one });
    const other = await page.add({ tags: [one], main: one });
    await ok(page.act(id, 'relations/tags?locale=fr', { ids: [two, one] }));
    expect((await translate(page, id, { main: two })).data.main_id).toBe(two);

    const french = await shown(page, id, 'locale=fr&populate=tags,main');
    expect(french).toMatchObject({
      main_id: two,
      main: { label: 'Deux' },
      tags: [{ label: 'Deux' }, { label: 'One' }],
    });
    expect(await shown(page, id, 'populate=tags')).toMatchObject({
      main_id: one,
      tags: [{ id: one }],
    });
    expect(idsOf((await ok(page.get(`/${id}/relations/tags?locale=fr`))).data)).toEqual([two, one]);
    expect(await page.ids(`?locale=fr&filters[main]=${one}`)).toEqual([other]);
    expect(await page.ids('?locale=fr&filters[tags.label]=Deux')).toEqual([id]);

    await ok(tag.delete(two));
    expect((await shown(page, id)).main_id).toBe(one);
  });

  it('hides the translations of a private field, also once it is removed', async () => {
    const page = await define([...FIELDS, localized('note', 'text', { private: true })]);
    const id = await page.add(ENGLISH);
    await translate(page, id, { note: 'confidentiel' });
    await translate(page, id, { title: 'Bonjour' });
    const key = await ok(
      suite.root.post('/api/admin/api-keys', { name: 'site', roles: ['viewer'] }),
    );
    const viewer = page.as(suite.cms.anonymous.with({ 'x-api-key': key.raw_key }));
    expect(await page.ids('?locale=fr&q=confidentiel')).toEqual([id]);
    for (const fields of [undefined, FIELDS, [field('price', 'number')]]) {
      if (fields) await ok(page.change(fields));
      expect(await viewer.ids('?locale=fr&q=confidentiel')).toEqual([]);
      for (const path of ['', '?locale=fr', `/${id}/revisions`, `/${id}/revisions?locale=fr`]) {
        const { status, text } = await viewer.get(path);
        // A type with no localized field has no history in French.
        expect(status).toBe(fields?.length === 1 && path.endsWith('s?locale=fr') ? 422 : 200);
        expect(text).not.toMatch(/confidentiel|@/);
      }
    }
  });

  it('keeps and restores revisions by locale', async () => {
    const page = await define();
    const id = await page.add(ENGLISH);
    await translate(page, id, { title: 'Bonjour' });
    await ok(page.put(id, { title: 'Hi', price: 6 }));
    await ok(page.delete(`${id}?locale=fr`));
    const french = await ok(page.get(`/${id}/revisions?locale=fr`));
    expect(french).toMatchObject([
      { data: { title: 'Bonjour', price: 6 }, changed_fields: ['title'] },
      { data: ENGLISH },
    ]);
    const [english, ...more] = await ok(page.get(`/${id}/revisions`));
    expect([english.data, ...more]).toEqual([{ ...ENGLISH, _status: 'published' }]);
    expect(await statusOf(page.act(id, `revisions/${french[0].id}/restore`))).toBe(404);

    await ok(page.act(id, `revisions/${french[0].id}/restore?locale=fr`));
    expect(await ok(page.get(`/${id}?locale=fr`))).toMatchObject({
      data: { title: 'Bonjour' },
      fallback_fields: ['body'],
    });
    await ok(page.act(id, `revisions/${english.id}/restore`));
    expect(await page.data(id)).toMatchObject(ENGLISH);
    expect((await shown(page, id)).title).toBe('Bonjour');
  });

  it('holds translations to changes of their type, and moves them with a rename', async () => {
    const page = await define([field('title')]);
    const id = await page.add({ title: 'Hello' });
    await ok(page.change([localized('title')]));
    await translate(page, id, { title: 'Bonjour' });
    await ok(page.act(id, 'draft?locale=fr', { data: { title: 'Salut' } }));
    await ok(page.put(id, { title: 'Hi' }));
    const short = { validation: [{ rule: 'max', params: { max: 5 } }] };
    await expectConflict(
      page.change([localized('title', 'text', short)]),
      /title@fr must be at most/,
    );

    await ok(page.change([field('heading', 'text', { renamed_from: 'title', indexed: true })]));
    expect(await page.ids('?locale=fr&filters[heading]=Bonjour&q=bonjour&sort=heading')).toEqual([
      id,
    ]);
    expect((await stateOf(page, id)).fr.outdated_fields).toEqual(['heading']);
    expect((await ok(page.get(`/${id}/draft?locale=fr`))).data.heading).toBe('Salut');

    const unmarked = { name: page.name, fields: [field('heading', 'text', { localized: false })] };
    await expectConflict(
      suite.root.post(SCHEMAS, unmarked),
      /translations of heading.*discard_translations/,
    );
    await ok(suite.root.post(`${SCHEMAS}?discard_translations=true`, unmarked));
    await ok(page.change([localized('heading')]));
    expect((await shown(page, id)).heading).toBe('Hi');
  });

  it('follows a change of the locales at once, and erases no translation unasked', async () => {
    const admin = await newTenant('changes');
    const page = await TestType.define(
      admin,
      [localized('title', 'text', { indexed: true })],
      PUBLIC,
    );
    const [a, b] = [await page.add({ title: 'a' }), await page.add({ title: 'b' })];
    const site = page.as(suite.cms.anonymous.inTenant('changes'));
    await ok(admin.put(LOCALES, { enabled_locales: ['en', 'fr', 'de'] }));
    await translate(page, a, { title: 'z' });
    expect(await site.ids('?locale=de&sort=title')).toEqual([a, b]);
    await ok(admin.put(LOCALES, { fallback_chain: ['fr'] }));
    expect(await site.ids('?locale=de&sort=title')).toEqual([b, a]);

    const without = { enabled_locales: ['en', 'de'], fallback_chain: [] };
    await expectConflict(admin.put(LOCALES, without), /translations into fr/);
    await expectConflict(admin.put(LOCALES, { default_locale: 'fr' }), /translations into fr/);
    await ok(admin.put(`${LOCALES}?discard_translations=true`, without));
    await expectRefused(site.get('?locale=fr'), 422, 'locale');
    await ok(admin.put(LOCALES, { enabled_locales: ['en', 'fr'] }));
    expect(await site.ids('?locale=fr&sort=title')).toEqual([a, b]);
  });

  it('translates components, blocks, lists and slugs', async () => {
    const person = await define([field('name')]);
    const fields = [
      field('text', 'text', { required: true }),
      field('note', 'text', { private: true }),
      belongsTo('by', person),
    ];
    await ok(suite.root.post('/api/admin/components', { name: 'quote', fields }));
    const page = await define([
      localized('title'),
      localized('slug', 'uid', { from: 'title', unique: true }),
      localized('body', 'blocks', { components: ['quote'] }),
      localized('words', 'text', { multiple: true }),
    ]);
    const [by, id] = [
      await person.add({ name: 'Guest' }),
      await page.add({ title: 'Summer', words: ['sun'] }),
    ];
    const site = page.as(suite.cms.anonymous);
    const draft = (body: object[]) =>
      page.act(id, 'draft?locale=fr', { data: { title: 'Été', words: [], body } });
    await expectRefused(draft([{ _type: 'quote', by: id }]), 422, 'body.0.by');
    await ok(draft([{ _type: 'quote' }]));
    await expectRefused(page.act(id, 'publish?locale=fr'), 422, 'body.0.text');
    await ok(draft([{ _type: 'quote', text: 'Soleil', note: 'secret', by }]));
    const { token } = await ok(suite.root.post(`${page.url}/${id}/preview`));
    expect(await shown(page, id, `locale=fr&fallback=false&preview=${token}`)).toMatchObject({
      slug: 'ete',
    });
    await ok(page.act(id, 'publish?locale=fr'));

    expect((await shown(page, id)).body).toEqual([{ _type: 'quote', text: 'Soleil', by }]);
    expect(
      await site.ids('?locale=fr&q=soleil&filters[slug]=ete&filters[words][null]=true'),
    ).toEqual([id]);
    expect(await site.ids('?locale=fr&filters[words]=sun')).toEqual([]);
    expect(await site.ids('?locale=de&filters[words]=sun')).toEqual([id]);
    expect(await statusOf(person.delete(by))).toBe(409);

    const renamed = [field('words', 'text', { renamed_from: 'text' }), ...fields.slice(1)];
    await ok(suite.root.post('/api/admin/components', { name: 'quote', fields: renamed }));
    expect((await shown(page, id)).body).toEqual([{ _type: 'quote', words: 'Soleil', by }]);
    await ok(page.delete(`${id}?locale=fr`));
    await ok(person.delete(by));
  });

  it('makes no slug that another entry falls back on', async () => {
    const page = await define([localized('title'), localized('slug', 'uid', { from: 'title' })]);
    const [first, second] = await page.addMany([{ title: 'Paris' }, { title: 'Paris' }]);
    expect((await translate(page, second!, { title: 'Paris' })).data.slug).toBe('paris-2');
    expect(await page.ids('?locale=fr&filters[slug]=paris')).toEqual([first]);
    await translate(page, first!, { title: 'Lutèce' });
    expect((await page.data(await page.add({ title: 'Lutece' }))).slug).toBe('lutece-2');
  });

  it('keeps a revision of each translation that is sanitised, in the bin too', async () => {
    const options = { ...PUBLIC, with_soft_delete: true };
    const page = await define([localized('body', 'rich_text')], options);
    const markup = (text: string) => ({ body: `${text}<iframe src="/map"></iframe>` });
    const ids = await page.addMany([markup('Map'), markup('Map')]);
    for (const id of ids) {
      await translate(page, id, markup('Carte'));
      await translate(page, id, markup('Karte'), 'de');
    }
    await ok(page.delete(ids[1]!));
    await ok(page.change([localized('body', 'rich_text', { format: 'html' })]));
    await ok(page.act(ids[1]!, 'undelete'));

    for (const id of ids) {
      for (const [locale, text] of Object.entries({ en: 'Map', fr: 'Carte', de: 'Karte' })) {
        expect((await shown(page, id, `locale=${locale}`)).body).toBe(text);
        const [latest] = await ok(page.get(`/${id}/revisions?locale=${locale}`));
        expect(latest).toMatchObject({ data: markup(text), changed_fields: ['body'] });
      }
      await ok(page.put(id, { body: 'Next' }));
    }
  });

  it('holds a translation to a changed component by its own status, and takes shared ones back', async () => {
    const text = field('text', 'text', { required: true });
    const card = (...fields: object[]) =>
      suite.root.post('/api/admin/components', { name: 'card', fields: [text, ...fields] });
    await ok(card());
    const of = { component: 'card' };
    const page = await define([
      localized('own', 'component', of),
      field('shared', 'component', of),
    ]);
    const id = await page.add({ shared: { text: 'Both' } });
    await translate(page, id, { own: {}, _status: 'draft' });
    await ok(card(field('size', 'number', { default: 1 })));

    const read = await ok(page.get(`/${id}?locale=fr`));
    await ok(suite.root.put(`${page.url}/${id}?locale=fr`, read));
    await expectRefused(page.put(`${id}?locale=fr`, { shared: { text: 'Deux' } }), 422, 'shared');

    await translate(page, id, { own: { text: 'Carte' }, _status: 'published' });
    await ok(page.act(id, 'unpublish'));
    await expectConflict(card(field('link', 'url', { required: true })), /own@fr\.link/);
  });

  it('brings an entry back with another value for a translation that no longer fits', async () => {
    const person = await define([field('name')]);
    const fields = [belongsTo('by', person)];
    await ok(suite.root.post('/api/admin/components', { name: 'credit', fields }));
    const page = await define([localized('credit', 'component', { component: 'credit' })], {
      ...PUBLIC,
      with_soft_delete: true,
    });
    const [by, id] = [await person.add(), await page.add()];
    await translate(page, id, { credit: { by } });
    await ok(page.delete(id));
    await ok(person.delete(by));
    await expectRefused(page.act(id, 'undelete'), 409, 'credit@fr.by');
    await ok(page.act(id, 'undelete', { data: { 'credit@fr': { by: null } } }));
    expect((await shown(page, id)).credit).toEqual({ by: null });
  });

  it('tells webhooks the locale, and the entry as it reads there', async () => {
    const page = await define();
    const id = await page.add(ENGLISH);
    const subscriber = await Subscriber.start();
    try {
      await subscriber.subscribe(suite.root, { schemas: [page.name] });
      await translate(page, id, { title: 'Bonjour' });
      await ok(page.put(id, { price: 6 }));
      const [french, english] = await subscriber.received(2);
      expect(french).toMatchObject({ locale: 'fr', data: { title: 'Bonjour' }, old_data: ENGLISH });
      expect(english.data).toEqual({ ...ENGLISH, price: 6, _status: 'published' });
      expect(Object.keys(english)).not.toContain('locale');
    } finally {
      subscriber.stop();
    }
  });

  it('takes a locale in each operation of a batch', async () => {
    const page = await define([localized('title'), localized('stock', 'number')]);
    const id = await page.add({ title: 'Hello', stock: 10 });
    await translate(page, id, { title: 'Hallo' }, 'de');
    const at = { type: page.name, id };
    const operations = [
      { op: 'update', ...at, locale: 'fr', data: { title: 'Bonjour', stock: 3 } },
      { op: 'increment', ...at, locale: 'fr', data: { stock: 1 } },
      { op: 'delete', ...at, locale: 'de' },
      { op: 'create', type: page.name, locale: 'fr', data: { title: 'Neuf' } },
    ];
    const batch = (all: object[]) => suite.root.post('/api/v1/batch', { operations: all });
    await expectRefused(batch([{ ...operations[0], locale: 'it' }]), 422, 'operations.0.locale');
    const { results } = await ok(batch(operations));
    expect(results.slice(1)).toMatchObject([
      { data: { stock: 4 } },
      null,
      { resolved_locale: 'fr' },
    ]);
    expect(await page.data(id, '?locale=de')).toMatchObject({ title: 'Hello', stock: 10 });
  });
});
