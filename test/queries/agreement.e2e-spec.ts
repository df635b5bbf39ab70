import { beforeAll, describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { belongsTo, field, idsOf, manyToMany, TestType } from '../content/support.js';
import { ok } from '../support/api-client.js';
import { ENGINES, useCms } from '../support/cms-suite.js';
import { answerTo, inLocale } from './model.js';
import type { Filter, Query, Row, TranslatedRow, Translation } from './model.js';

const SEED = Number(process.env.SEED ?? 14);
const RUNS = Number(process.env.RUNS ?? 200);
/** More than the server samples before it picks an index. */
const POSTS = 450;
const TAGS = 8;
const TRANSLATIONS = 400;
/** The translations that a read in each locale tries. */
const CHAINS: Record<string, string[]> = {
  en: [],
  fr: ['fr', 'es'],
  'fr-CA': ['fr-CA', 'fr', 'es'],
  es: ['es'],
  de: ['de', 'es'],
};
const SHARED = ['day', 'time'];

const WORDS = ['quiet', 'Quietly', 'zeppelin', 'ÉCLAIR', 'eclair', 'Ωμέγα', 'Жук', '100', 'a'];
const word = fc.oneof(
  { arbitrary: fc.constantFrom(...WORDS), weight: 40 },
  { arbitrary: fc.constantFrom('rare', 'Rarer'), weight: 1 },
);
const sentence = (maxLength: number) =>
  fc.array(word, { maxLength, size: 'max' }).map((words) => words.join(' '));
const text = fc.oneof(sentence(2), fc.constantFrom('50%', 'a_b', '[a]*', 'a\\"b', 'Z', '😀'));
const number = fc.constantFrom(-1e21, -10, -2.5, -0.001, 0, 2, 9, 10, 10.5, 1e21);
const day = fc.constantFrom('2030-04-30', '2030-05-01', '2030-05-20');
const time = fc
  .tuple(day, fc.constantFrom('00:00:00.000', '09:30:00.500', '23:59:59.999'))
  .map(([date, clock]) => `${date}T${clock}Z`);

/** Each kind of value is there twice: with an index, and without. */
const VALUES: Record<string, [type: string, values: fc.Arbitrary<any>, indexed?: boolean]> = {
  title: ['text', text],
  name: ['text', text, true],
  body: ['rich_text', sentence(9).map((words) => `<p class="rare">${words}</p>`)],
  size: ['number', number],
  price: ['number', number, true],
  day: ['date', day, true],
  time: ['datetime', time],
  at: ['datetime', time, true],
  done: ['boolean', fc.boolean()],
  sold: ['boolean', fc.boolean(), true],
};
const FIELDS = Object.entries(VALUES).map(([name, [type, , indexed = false]]) =>
  field(name, type, { indexed }),
);
const values = fc.record(
  Object.fromEntries(
    Object.entries(VALUES).map(([name, [, each]]) => [name, fc.option(each, { freq: 8 })]),
  ),
  { requiredKeys: ['title', 'body', 'price'], noNullPrototype: true },
);
const limits = fc.constantFrom(1, 7, 40, 110);
const tagNumber = fc.nat(TAGS - 1);
const tagNumbers = fc.uniqueArray(tagNumber, { maxLength: 3 });

function filterOn(path: string, value: fc.Arbitrary<any>, more: string[]): fc.Arbitrary<Filter> {
  return fc.constantFrom('eq', 'ne', 'in', 'nin', 'null', ...more).chain((operator) => {
    const part = value.map((whole) => [...String(whole)].slice(1, 4).join('').toUpperCase());
    const start = value.map((whole) => [...String(whole)].slice(0, 3).join('').toUpperCase());
    const one = { null: fc.boolean(), contains: part, starts_with: start }[operator] ?? value;
    const given = fc.array(one, { minLength: 1, maxLength: /^n?in$/.test(operator) ? 3 : 1 });
    return given.map((values) => ({ path, operator, values }));
  });
}

function queries(posts: Row[], tags: Row[]): fc.Arbitrary<Query> {
  const range = ['lt', 'lte', 'gt', 'gte'];
  const among = (rows: Row[], name: string) =>
    fc.nat(rows.length - 1).map((at) => rows[at]!.values[name]);
  const onValue = (path: string) => {
    const [type, value] = VALUES[path.split('.').at(-1)!]!;
    if (type === 'boolean') return filterOn(path, value, []);
    if (type === 'datetime') return filterOn(path, fc.oneof(value, day), range);
    return filterOn(path, value, type === 'text' ? [...range, 'contains', 'starts_with'] : range);
  };
  const own = Object.keys(VALUES).filter((name) => name !== 'body');
  const filter = fc.oneof(
    ...[...own, 'tags.name', 'tags.size', 'main.title', 'main.at'].map(onValue),
    ...['id', 'created_at', 'updated_at'].map((name) => filterOn(name, among(posts, name), range)),
    ...['tags', 'main'].map((name) => filterOn(name, among(tags, 'id'), [])),
  );
  const term = fc.tuple(
    fc.constantFrom('', '-'),
    fc.constantFrom(...own, 'name', 'price', 'at', 'id', 'created_at', 'updated_at'),
  );
  const terms = (maxLength: number) =>
    fc.uniqueArray(term, { maxLength, selector: ([, name]) => name });
  const filters = (minLength: number) =>
    fc.uniqueArray(filter, {
      minLength,
      maxLength: 2,
      selector: (each) => each.path + each.operator,
    });
  return fc.record({
    filters: filters(0),
    or: fc.oneof(fc.constant([]), fc.array(filters(1), { maxLength: 3 })),
    sort: fc.oneof(terms(1), terms(3)).map((all) => all.map((parts) => parts.join(''))),
    words: fc.oneof(
      fc.constant([]),
      fc.array(fc.oneof(word, fc.constantFrom('rare', 'QUI', 'écl', 'ωμεγα')), { maxLength: 2 }),
    ),
    states: fc.constantFrom<Row['state'][][]>(
      ...Array(5).fill(['published']),
      ['draft'],
      ['draft', 'published'],
      ['deleted'],
    ),
  });
}

function parametersOf({ filters, or, sort, words, states }: Query) {
  const parameters = new URLSearchParams({ sort: sort.join(), q: words.join(' ') });
  for (const [at, group] of [filters, ...or].entries()) {
    const prefix = at === 0 ? 'filters' : `filters[or][${at}]`;
    for (const { path, operator, values } of group) {
      for (const value of values)
        parameters.append(`${prefix}[${path}][${operator}]`, String(value));
    }
  }
  for (const state of states) {
    if (state === 'deleted') parameters.append('filters[_deleted]', 'true');
    else parameters.append('filters[_status][in]', state);
  }
  return parameters;
}

const sample = <T>(of: fc.Arbitrary<T>, numRuns: number) =>
  fc.sample(of, { seed: SEED, numRuns, unbiased: true });

// One seed gives both databases the same entries and queries, so each agrees with the other too.
describe.each(ENGINES)('random queries on %s', (engine) => {
  const suite = useCms(engine);
  let post: TestType;
  let tag: TestType;
  let posts: Row[];
  let tags: Row[];

  const rowOf = ({ id, data, created_at, updated_at }: any, links = {}): Row => ({
    id,
    state: data._status,
    values: { ...data, ...links, id, created_at, updated_at },
  });
  const statusAt = (at: number) => (at % 7 === 3 ? 'draft' : 'published');

  beforeAll(async () => {
    const options = { with_draft_publish: true, with_soft_delete: true };
    tag = await TestType.define(suite.root, FIELDS, options);
    const relations = [manyToMany('tags', tag), belongsTo('main', tag)];
    // Half of the entries are there before the indexes, and half come after.
    const unindexed = FIELDS.map((each) => ({ ...each, indexed: false }));
    post = await TestType.define(suite.root, [...unindexed, ...relations], options);

    const tagItems = sample(values, TAGS).map((data, at) => ({ ...data, _status: statusAt(at) }));
    tags = (await ok(tag.bulk(tagItems))).map((entry: any) => rowOf(entry));
    const made = sample(fc.tuple(values, tagNumbers), POSTS).map(([data, numbers], at) => {
      const targets = numbers.map((each) => tags[each]!);
      const links = { tags: targets, main: targets.slice(1, 2) };
      const ids = { tags: idsOf(targets), main: targets[1]?.id ?? null };
      return { item: { ...data, ...ids, _status: statusAt(at) }, links };
    });
    const items = made.map(({ item }) => item);
    const entries = await ok(post.bulk(items.slice(0, POSTS / 2)));
    await ok(post.change([...FIELDS, ...relations], options));
    entries.push(...(await ok(post.bulk(items.slice(POSTS / 2)))));

    for (const [at, changes] of sample(values, 20).entries()) {
      entries[at * 21] = await ok(post.put(entries[at * 21].id, changes));
    }
    posts = entries.map((entry: any, at: number) => rowOf(entry, made[at]!.links));
    for (const row of posts.filter((_, at) => at % 23 === 0)) await ok(post.delete(row.id));
    for (const { id, updated_at } of await ok(post.get('?filters[_deleted]=true'))) {
      const row = posts.find((each) => each.id === id)!;
      Object.assign(row, { state: 'deleted' }).values.updated_at = updated_at;
    }
    expect(posts.filter(({ state }) => state === 'deleted')).toHaveLength(Math.ceil(POSTS / 23));
  }, 120_000);

  /** Gives how many entries the query finds. */
  async function check(
    type: TestType,
    query: string,
    expected: string[],
    limit: number,
    offset: number,
  ) {
    const asked = `${query}&fields=id&limit=${limit}`;
    expect(await type.count(`?${query}`)).toBe(expected.length);
    expect(await type.ids(`?${asked}&offset=${offset}`)).toEqual(
      expected.slice(offset, offset + limit),
    );

    const paged: string[] = [];
    let cursor: string | null = '';
    for (let pages = 0; cursor !== null && pages < 4; pages++) {
      const page = await ok(type.get(`/cursor?${asked}&cursor=${cursor}`));
      paged.push(...idsOf(page.data));
      cursor = page.next_cursor;
    }
    expect(paged).toEqual(expected.slice(0, 4 * limit));
    expect(cursor === null).toBe(expected.length <= 4 * limit);
    return expected.length;
  }

  it('give what the model gives, by offset, by cursor and as a count', async () => {
    const sizes = new Set<number>();
    await fc.assert(
      fc.asyncProperty(queries(posts, tags), limits, fc.nat(30), async (query, limit, offset) => {
        sizes.add(
          await check(post, `${parametersOf(query)}`, answerTo(query, posts), limit, offset),
        );
      }),
      { seed: SEED, numRuns: RUNS, endOnFailure: true },
    );
    expect(sizes.size).toBeGreaterThan(50);
  }, 600_000);

  it('give what the model gives in any locale', async () => {
    const marked = (fields: { name: string }[]) =>
      fields.map((each) => ({ ...each, localized: !SHARED.includes(each.name) }));
    const options = { with_draft_publish: true, with_soft_delete: true };
    const setLocales = (settings: object) =>
      ok(suite.root.put('/api/admin/localization/locales', settings));
    await setLocales({ enabled_locales: Object.keys(CHAINS) });
    await ok(tag.change(marked(FIELDS), options));
    await ok(
      post.change(marked([...FIELDS, manyToMany('tags', tag), belongsTo('main', tag)]), options),
    );

    const rows = [...tags, ...posts].map(
      (row) => Object.assign(row, { translations: {} }) as TranslatedRow,
    );
    const live = rows.filter(({ state }) => state !== 'deleted');
    const made = fc.tuple(
      fc.oneof(fc.nat(TAGS - 1), ...Array(9).fill(fc.nat(live.length - 1))),
      fc.constantFrom('fr', 'fr', 'fr-CA', 'es'),
      fc.constantFrom<Translation['state'][]>('published', 'published', 'draft'),
      values,
      tagNumbers,
    );
    const writes = sample(made, TRANSLATIONS).map(([at, locale, state, all, numbers]) => {
      const row = live[at]!;
      const own = Object.fromEntries(
        Object.entries(all).filter(([name]) => !SHARED.includes(name)),
      );
      const targets = numbers.map((each) => tags[each]!);
      const isPost = at >= TAGS;
      const links = isPost ? { tags: targets, main: targets.slice(1, 2) } : {};
      row.translations[locale] = {
        state,
        values: { ...row.translations[locale]?.values, ...own, ...links },
      };
      const ids = isPost ? { tags: idsOf(targets), main: targets[1]?.id ?? null } : {};
      const data = { ...own, ...ids, _status: state };
      return { op: 'update', type: (isPost ? post : tag).name, id: row.id, locale, data };
    });
    for (let at = 0; at < writes.length; at += 100) {
      // Half of the translations are there before the chain, and half come after.
      if (at === TRANSLATIONS / 2) await setLocales({ fallback_chain: ['es'] });
      const operations = writes.slice(at, at + 100);
      for (const { id, updated_at } of (await ok(suite.root.post('/api/v1/batch', { operations })))
        .results) {
        rows.find((row) => row.id === id)!.values.updated_at = updated_at;
      }
    }

    const sizes = new Set<number>();
    const locales = fc.constantFrom(...Object.keys(CHAINS), 'fr', 'fr-CA');
    const fallbacks = fc.constantFrom(true, true, true, false);
    const property = fc.asyncProperty(
      fc.tuple(queries(posts, tags), locales, fallbacks, limits, fc.nat(30)),
      async ([query, locale, fallback, limit, offset]) => {
        const withDrafts = query.states.join() !== 'published';
        const shown = (posts as TranslatedRow[])
          .map((row) => inLocale(row, CHAINS[locale]!, withDrafts))
          .filter(({ isTranslated }) => fallback || isTranslated);
        const asked = `${parametersOf(query)}&locale=${locale}&fallback=${fallback}`;
        sizes.add(await check(post, asked, answerTo(query, shown), limit, offset));
      },
    );
    await fc.assert(property, { seed: SEED, numRuns: RUNS / 2, endOnFailure: true });
    expect(sizes.size).toBeGreaterThan(30);
  }, 600_000);
});
