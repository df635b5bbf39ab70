import { beforeAll, describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { encodeCursor } from '../../src/cms/entries/input/cursor.js';
import { belongsTo, field, manyToMany, SCHEMAS, TestType } from '../content/support.js';
import { ok, type Answer, type ApiClient } from '../support/api-client.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { inverse, tokenFor } from './magazine.js';

const SEED = Number(process.env.SEED ?? 14);
const RUNS = Number(process.env.RUNS ?? 500);
const OPTIONS = { with_draft_publish: true, with_soft_delete: true, public_read: true };
const ENTRIES = 6;

/**
 * A tenant whose published part is the same as in any other world, and whose hidden part depends on
 * `flip`. Whoever can tell two worlds apart has learnt something hidden.
 */
class World {
  readonly posts: string[] = [];
  readonly tags: string[] = [];
  /** For a post whose draft and translation are the same in every world, and for such a tag. */
  readonly tokens: string[] = [];
  readonly callers = {} as Record<'anonymous' | 'viewer' | 'key' | 'editor', ApiClient>;

  async build(suite: ReturnType<typeof useCms>, slug: string, flip: boolean) {
    await ok(suite.root.post('/api/admin/tenants', { slug, name: slug }));
    const admin = suite.root.inTenant(slug);
    const [tag, post] = [new TestType(admin, 'tag'), new TestType(admin, 'post')];
    await ok(admin.put('/api/admin/localization/locales', { enabled_locales: ['en', 'fr'] }));
    const values = [
      // Without care, the first text field would rank matches.
      field('note', 'text', { private: true, indexed: true }),
      field('title', 'text', { localized: true }),
      field('cost', 'number', { private: true, indexed: true }),
    ];
    const relations = [
      { ...manyToMany('tags', tag), localized: true },
      belongsTo('lead', tag),
      field('body', 'blocks', { components: ['card'], localized: true }),
      belongsTo('owner', tag, { private: true }),
      { ...manyToMany('picks', tag), private: true },
    ];
    const former = ['gone', 'was'].map((name) => field(name, 'text', { private: true }));
    await ok(tag.change(values, OPTIONS));
    const card = [
      field('note', 'text', { private: true }),
      belongsTo('lead', tag),
      belongsTo('owner', tag, { private: true }),
      manyToMany('tags', tag),
    ];
    await ok(admin.post('/api/admin/components', { name: 'card', fields: card }));
    await ok(post.change([...values, ...relations, ...former], OPTIONS));
    const sides = [
      inverse('posts', post, 'tags'),
      inverse('last', post, 'tags', 'has_one'),
      inverse('owned', post, 'owner'),
    ];
    await ok(tag.change([...values, ...sides], OPTIONS));

    const odd = (at: number) => (at % 2 === 1) !== flip;
    const secret = (at: number) => (odd(at) ? 'hush alpha alpha alpha' : 'hush beta');
    // The first of each type is a draft, and the second is deleted.
    const item = (at: number) => ({
      title: at < 2 ? secret(at) : ['alpha', 'open beta'][at % 2],
      note: secret(at),
      cost: odd(at) ? at : null,
      _status: at === 0 ? 'draft' : 'published',
    });
    this.tags.push(...(await tag.addMany(Array.from({ length: ENTRIES }, (_, at) => item(at)))));
    for (let at = 0; at < ENTRIES; at++) {
      const hidden = this.tags[odd(at) ? 2 : 3];
      const tags = [...(odd(at) ? this.tags.slice(0, 2) : []), ...(at > 3 ? [this.tags[at]] : [])];
      const lead = at === 4 ? this.tags[4] : odd(at) ? this.tags[0] : null;
      const inCard = tags.filter((id) => id !== this.tags[1]);
      const body = [{ _type: 'card', note: secret(at), lead, owner: hidden, tags: inCard }];
      const data = {
        tags,
        lead,
        body,
        owner: hidden,
        picks: [hidden],
        gone: secret(at),
        was: secret(at),
      };
      // The draft is on the other side of a published tag, in one world.
      if (at === 0 && flip) tags.push(this.tags[2]);
      this.posts.push(await post.add({ ...item(at), ...data }));
    }
    await ok(post.put(this.posts[2]!, { note: secret(1) }));
    await ok(post.act(this.posts[3]!, 'draft', { data: { title: secret(1) } }));
    if (flip) await ok(post.act(this.posts[3]!, 'publish', { publish_at: '2999-01-01T00:00:00Z' }));
    await this.translate(admin, secret, flip);
    const unborn = await tag.add({ title: 'alpha unborn', note: secret(1), _status: 'draft' });
    this.tags.push(unborn);
    const next = {
      title: 'alpha next',
      note: secret(1),
      tags: [unborn, this.tags[2], ...(flip ? [this.tags[0]] : [])],
    };
    await ok(post.act(this.posts[5]!, 'draft', { data: next }));
    this.tokens.push(
      await tokenFor(admin, post, this.posts[5]!),
      await tokenFor(admin, tag, unborn),
    );
    await ok(post.delete(this.posts[1]!));
    await ok(tag.delete(this.tags[1]!));
    const fields = [...values, ...relations, field('now', 'text', { renamed_from: 'was' })];
    await ok(admin.post(SCHEMAS, { name: 'post', fields, ...OPTIONS }));

    const { raw_key } = await ok(
      admin.post('/api/admin/api-keys', { name: 'site', roles: ['viewer'] }),
    );
    Object.assign(this.callers, {
      anonymous: suite.cms.anonymous.inTenant(slug),
      viewer: await suite.cms.addUser(admin, 'viewer'),
      key: suite.cms.anonymous.with({ 'x-api-key': raw_key }),
      editor: admin,
    });
    return this;
  }

  /** Entry 4 of each type has a published translation with a draft. In one world, entry 2 has an unpublished one. */
  private async translate(admin: ApiClient, secret: (at: number) => string, flip: boolean) {
    for (const [type, ids] of Object.entries({ post: this.posts, tag: this.tags })) {
      const put = (at: number, rest: string, data: object) =>
        ok(admin.put(`/api/v1/content/${type}/${ids[at]}${rest}?locale=fr`, { data }));
      const links = type === 'post' && { tags: [this.tags[flip ? 3 : 5]] };
      await put(4, '', { title: 'ouvert beta' });
      await put(4, '/draft', { title: secret(1), ...links });
      if (flip) await put(2, '', { title: secret(1), ...links, _status: 'draft' });
    }
  }

  /** `POST3` and `TAG3` stand for this world's ids, in the request and in what it gives. */
  async read(caller: keyof World['callers'], path: string) {
    const own = path
      .replace(/POST(\d)/g, (_, at) => this.posts[at]!)
      .replace(/TAG(\d)/g, (_, at) => this.tags[at]!)
      .replace(/TOKEN(\d)/g, (_, at) => this.tokens[at]!)
      .replace(/CURSOR(-?\w+)/, (_, term) =>
        encodeCursor({ sort: [term], keys: ['hush b'], id: this.posts[2]! }),
      );
    return this.plain(await this.callers[caller].get(`/api/v1/content/${own}`));
  }

  private plain({ status, text, headers }: Answer) {
    const named = text.replace(/[\da-f]{8}-[\da-f-]{27}/g, (id) => {
      return `${this.posts.indexOf(id)}/${this.tags.indexOf(id)}`;
    });
    const varying = /"(created_at|updated_at|published_at|next_cursor)":"[^"]*"|"version":\d+/g;
    return { status, total: headers['x-total-count'], text: named.replace(varying, '$1') };
  }
}

const name = fc.constantFrom(
  ...['lead', 'lead_id', 'body'],
  ...['title', 'title', 'note', 'cost', 'tags', 'owner', 'owner_id', 'picks', 'gone', 'was', 'now'],
);
const path = fc.oneof(
  name,
  fc
    .tuple(
      fc.constantFrom('tags', 'tags', 'lead', 'owner', 'picks'),
      fc.constantFrom('title', 'note', 'cost', 'id'),
    )
    .map((parts) => parts.join('.')),
);
const operator = fc.constantFrom('eq', 'ne', 'gt', '$lte', 'in', 'nin', 'contains', 'starts_with');
const value = fc.constantFrom(
  'alpha',
  'hush',
  'hush beta',
  'beta',
  '3',
  'TAG0',
  'TAG1',
  'TAG2',
  'TAG4',
);
const term = fc.tuple(fc.constantFrom('', '-'), name).map((parts) => parts.join(''));
const parameter = fc.oneof(
  fc.tuple(path, operator, value).map(([f, op, v]) => `filters[${f}][${op}]=${v}`),
  fc.tuple(path, fc.boolean()).map(([f, flag]) => `filters[${f}][null]=${flag}`),
  fc.tuple(operator, value).map(([op, v]) => `filters[tags][${op}]=${v}`),
  fc.constantFrom(
    'filters[_status]=draft',
    'filters[_status][ne]=published',
    'filters[_status][in]=draft&filters[_status][in]=published',
    'filters[_deleted]=true',
    'filters[id][in]=POST0&filters[id][in]=POST1',
    'populate=tags',
    'limit=1',
    'offset=1',
    'fields=*',
  ),
  fc.constantFrom('alpha', 'beta', 'hush', 'h', 'POST0', 'POST1').map((words) => `q=${words}`),
  term.map((each) => `sort=${each}`),
  term.map((each) => `cursor=CURSOR${each}`),
  name.map((each) => `populate=${each}`),
  name.map((each) => `fields=${each}`),
);
const id = fc.nat(ENTRIES - 1).map((at) => `/POST${at}`);
const route = fc.oneof(
  { arbitrary: fc.constantFrom('', '/cursor', '/count'), weight: 3 },
  fc
    .tuple(
      id,
      fc.constantFrom(
        '',
        '',
        '/revisions',
        '/draft',
        '/dependents',
        '/relations/tags',
        '/relations/picks',
        '/relations/owner',
      ),
    )
    .map((parts) => parts.join('')),
);
const onPosts = fc
  .tuple(route, fc.array(parameter, { maxLength: 3 }))
  .map(([where, parameters]) => `post${where}?${parameters.join('&')}`);

/** Where each field that can be populated leads. `*` leads to all that the others do. */
const LEADS: Record<string, Record<string, string>> = {
  post: { tags: 'tag', lead: 'tag', body: 'card', '*': 'tag', owner: 'tag' },
  card: { tags: 'tag', lead: 'tag', '*': 'tag' },
  tag: { posts: 'post', last: 'post', '*': 'post', owned: 'post' },
};
const pathFrom = (type: string, depth: number): fc.Arbitrary<string> =>
  fc
    .constantFrom(...Object.entries(LEADS[type]!))
    .chain(([step, next]) =>
      depth === 1 ? fc.constant(step) : pathFrom(next, depth - 1).map((rest) => `${step}.${rest}`),
    );
const perhaps = (parameter: fc.Arbitrary<string>) => fc.oneof(fc.constant(''), parameter);

/** A request as a site makes it. Most are served, so that what they hold is compared. */
function pageOf(type: 'post' | 'tag') {
  const far = type === 'post' ? ['tags', 'lead'] : ['posts', 'last'];
  const test = fc.oneof(
    fc
      .tuple(fc.constantFrom('title', ...far.map((each) => `${each}.title`)), operator, value)
      .map(([f, op, v]) => `[${f}][${op}]=${v}`),
    fc.tuple(fc.constantFrom(...far), fc.boolean()).map(([f, flag]) => `[${f}][null]=${flag}`),
    fc
      .tuple(fc.constantFrom(...far), fc.constantFrom('TAG0', 'TAG3', 'POST0', 'POST2'))
      .map(([f, v]) => `[${f}]=${v}`),
    fc.constant('[_status]=draft'),
  );
  const own = fc.nat(ENTRIES - 1).map((at) => `/${type.toUpperCase()}${at}`);
  const selection = fc
    .tuple(
      fc.integer({ min: 1, max: 4 }).chain((depth) => pathFrom(type, depth)),
      perhaps(fc.constantFrom('fields=title', 'fields=*')),
    )
    .map(([path, fields]) => `populate=${path}&${fields}`);
  const list = fc
    .tuple(
      fc
        .array(test, { maxLength: 2 })
        .map((all) => all.map((each, at) => `filters[or][${at}]${each}`).join('&')),
      perhaps(fc.constantFrom('sort=title', 'q=hush', 'q=alpha', 'count=true')),
      selection,
    )
    .map((parts) => `?${parts.join('&')}`);
  return fc
    .tuple(
      fc.oneof(
        { arbitrary: list, weight: 3 },
        { arbitrary: fc.tuple(own, selection).map((parts) => parts.join('?')), weight: 2 },
        own.map((path) => `${path}/relations/${far[0]}?`),
      ),
      perhaps(fc.constantFrom('locale=fr', 'locale=fr-CA', 'locale=fr&fallback=false')),
      perhaps(fc.constantFrom('preview=TOKEN0', 'preview=TOKEN1')),
    )
    .map((parts) => type + parts.join('&'));
}
const request = fc.oneof(onPosts, pageOf('post'), pageOf('tag'));

describe.each(inThisRun(ENGINES))(
  'two tenants that differ only in what is hidden, on %s',
  (engine) => {
    const suite = useCms(engine);
    let worlds: World[];

    beforeAll(async () => {
      worlds = [
        await new World().build(suite, 'one', false),
        await new World().build(suite, 'two', true),
      ];
    }, 120_000);

    const readBoth = (caller: keyof World['callers'], where: string) =>
      Promise.all(worlds.map((world) => world.read(caller, where)));

    it('give a reader the same answer to any mix of parameters', async () => {
      let served = 0;
      const caller = fc.constantFrom('anonymous' as const, 'viewer' as const, 'key' as const);
      await fc.assert(
        fc.asyncProperty(caller, request, async (who, where) => {
          const [one, two] = await readBoth(who, where);
          expect(one).toEqual(two);
          expect(one!.status).toBeLessThan(500);
          expect(one!.text).not.toContain('hush');
          if (one!.status === 200) served++;
        }),
        { seed: SEED, numRuns: RUNS },
      );
      expect(served).toBeGreaterThan(RUNS / 3);
    }, 300_000);

    it('give an editor the same preview', async () => {
      const pages = fc.sample(pageOf('post'), { seed: SEED, numRuns: 60 });
      const answers = [];
      for (const where of pages.filter((each) => each.includes('TOKEN'))) {
        const [one, two] = await readBoth('editor', where);
        expect([where, one]).toEqual([where, two]);
        answers.push(one!.text);
      }
      expect(answers.join()).toContain('alpha next');
    });

    it('are told apart by an editor, with requests of the same kind', async () => {
      let different = 0;
      for (const where of fc.sample(request, { seed: SEED, numRuns: 60 })) {
        const [one, two] = await readBoth('editor', where);
        if (one!.text !== two!.text) different++;
      }
      expect(different).toBeGreaterThan(10);
    });
  },
);
