import { randomUUID } from 'node:crypto';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { belongsTo, expectRefused, field, idsOf, manyToMany } from '../content/support.js';
import { SCHEMAS, statusOf, TestType } from '../content/support.js';
import { file, MEDIA, stored, upload } from '../media/support.js';
import { ok, type ApiClient } from '../support/api-client.js';
import { useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';

const RULES = '/api/admin/permissions';
const KEYS = '/api/admin/api-keys';
const DRAFTS = { with_draft_publish: true };
const ANY_STATUS = '?filters[_status][in]=draft&filters[_status][in]=published';
const WRITES = ['read', 'create', 'update', 'delete'];

// The property test holds both engines to a model. These show what must work, and how it is refused.
describe('access rules', () => {
  const suite = useCms('sqlite', { env: { ANONYMOUS_CREATES_PER_HOUR: '8' } });
  let made = 0;
  const setRule = (role: string, type: { name: string }, actions: string[], more = {}) =>
    suite.root.post(RULES, { role, schema_name: type.name, actions, ...more });
  const keyWith = async (...roles: string[]) => {
    const { id, raw_key } = await ok(suite.root.post(KEYS, { name: 'key', roles }));
    return Object.assign(suite.cms.anonymous.with({ 'x-api-key': raw_key }), { id });
  };
  const newType = (options: object = DRAFTS, ...more: object[]) =>
    TestType.define(
      suite.root,
      [field('title'), field('body'), field('fee', 'number'), ...more],
      options,
    );
  /** A caller of a new role that has this one rule. */
  async function limitedTo(type: { name: string }, actions: string[], more = {}) {
    const role = `role-${++made}`;
    await ok(setRule(role, type, actions, more));
    return Object.assign(await keyWith(role), { role });
  }

  it('let a freelancer write drafts of their own, and nothing else', async () => {
    const [article, order] = [await newType(), await newType({})];
    const theirs = await article.add({ title: 'Theirs' });
    const caller = await limitedTo(article, WRITES, { own: true, field_mask: ['fee'] });
    const mine = article.as(caller);

    const created = await ok(mine.post({ title: 'Mine' }));
    expect(created).toMatchObject({ created_by: caller.id, data: { _status: 'draft' } });
    const { id } = created;
    await ok(article.put(id, { fee: 500, _status: 'published' }));
    expect(await ok(mine.put(id, { title: 'Better' }))).toMatchObject({
      has_draft: true,
      changed_fields: ['title'],
    });
    expect(await mine.data(id)).toEqual({ title: 'Mine', _status: 'published' });
    expect(await mine.ids(ANY_STATUS)).toEqual([id]);

    const refusals = [
      [mine.put(theirs, {}), 404, 'entry not found'],
      [mine.put(id, { fee: 1 }), 403, 'may not write fee'],
      [mine.get('?sort=fee'), 422, 'not a field'],
      [mine.act(id, 'publish'), 403, 'may not publish'],
      [mine.post({ _status: 'published' }), 403, 'needs the action publish'],
      [mine.delete(id), 403, 'needs the action publish'],
      [order.as(caller).get(), 403, `may not read entries of ${order.name}`],
      [caller.get('/api/v1/media'), 403, 'may not read files'],
    ] as const;
    for (const [answer, status, reason] of refusals) {
      expect(await answer).toMatchObject({
        status,
        body: { error: expect.stringContaining(reason) },
      });
    }
    await ok(article.act(id, 'publish'));
    expect(await article.data(id)).toMatchObject({ title: 'Better', fee: 500 });
  });

  it('keep a scheduled entry, and a type without drafts, from a role without publish', async () => {
    const [article, order] = [await newType(), await newType({})];
    const caller = await limitedTo({ name: '*' }, WRITES);
    const id = await article.add({ _status: 'draft' });
    await ok(article.act(id, 'publish', { publish_at: '2999-01-01T00:00:00Z' }));
    expect((await article.as(caller).put(id, { title: 'a' })).body.error).toMatch(
      /scheduled entry/,
    );
    expect((await order.as(caller).post({})).body.error).toMatch(/without drafts/);
    await ok(setRule(caller.role, order, [...WRITES, 'publish']));
    await ok(order.as(caller).post({}));
  });

  it('keep a draft that changes a masked field from being discarded', async () => {
    const type = await newType();
    const caller = await limitedTo(type, WRITES, { field_mask: ['fee'] });
    const id = await type.add({ fee: 1 });
    const discard = () => statusOf(caller.delete(`${type.url}/${id}/draft`));
    await ok(type.as(caller).put(id, { title: 'Mine' }));
    expect(await discard()).toBe(204);
    await ok(type.act(id, 'draft', { data: { fee: 2 } }));
    expect(await discard()).toBe(403);
    expect(await type.data(id, '/draft')).toMatchObject({ fee: 2 });
  });

  describe('on a translation', () => {
    const localized = (name: string) => field(name, 'text', { localized: true });
    let type: TestType;
    beforeAll(async () => {
      await ok(
        suite.root.put('/api/admin/localization/locales', { enabled_locales: ['en', 'fr'] }),
      );
      type = await newType(DRAFTS, localized('intro'), localized('notes'));
    });

    it('mask a field as they do in the default locale', async () => {
      const caller = await limitedTo(type, [...WRITES, 'history'], { field_mask: ['notes'] });
      const [id, mine] = [await type.add({ notes: 'secret' }), type.as(caller)];
      await ok(type.put(`${id}?locale=fr`, { intro: 'Salut', notes: 'secret un' }));
      await ok(type.put(`${id}?locale=fr`, { notes: 'secret deux' }));
      await ok(type.act(id, 'draft?locale=fr', { data: { notes: 'secret trois' } }));
      const shown = [await ok(mine.put(`${id}?locale=fr`, { intro: 'Bonjour' }))];
      for (const path of ['', `/${id}`, `/${id}/draft`, `/${id}/revisions`]) {
        shown.push(await ok(mine.get(`${path}?locale=fr`)));
      }
      expect(JSON.stringify(shown)).toContain('Bonjour');
      expect(JSON.stringify(shown)).not.toMatch(/secret|notes/);
      expect(await mine.ids('?locale=fr&q=deux')).toEqual([]);
      const refused = [
        mine.put(`${id}?locale=fr`, { notes: 'a' }),
        caller.delete(`${type.url}/${id}/draft?locale=fr`),
        mine.delete(`${id}?locale=fr`),
        mine.get('?locale=fr&sort=notes'),
      ];
      expect(await Promise.all(refused.map(statusOf))).toEqual([403, 403, 403, 422]);
    });

    it('keep text that is sent as a draft from going live with its entry', async () => {
      const id = await type.add({ intro: 'Hello' });
      await ok(type.put(`${id}?locale=fr`, { intro: 'Salut' }));
      await ok(type.act(id, 'unpublish'));
      const statusAfter = async (sent: object) =>
        (await ok(type.put(`${id}?locale=fr`, sent))).translations.fr.status;
      expect(await statusAfter({ intro: 'Bonjour' })).toBe('published');
      expect(await statusAfter({ intro: 'Pas encore', _status: 'draft' })).toBe('draft');
    });
  });

  it('add up, entry by entry', async () => {
    const type = await newType();
    const { role } = await limitedTo(type, ['read'], { field_mask: ['fee'] });
    await ok(setRule('author', type, [...WRITES, 'publish'], { own: true }));
    const both = type.as(await keyWith(role, 'author'));
    const [theirs, mine] = [await type.add({ fee: 1 }), await both.add({ fee: 2 })];
    const [, myDraft] = [
      await type.add({ _status: 'draft' }),
      await both.add({ _status: 'draft' }),
    ];
    const listed = await ok(both.get(ANY_STATUS));
    expect(listed.map(({ id, data }: any) => [id, data.fee])).toEqual([
      [myDraft, undefined],
      [mine, 2],
      [theirs, undefined],
    ]);
    expect((await both.put(theirs, {})).body.error).toMatch(/only the entries .* that you made/);
  });

  it('leave viewers and editors as they are, but for the types that a rule names', async () => {
    const [named, other] = [await newType({}), await newType({})];
    const editor = await keyWith('editor');
    const rule = await ok(setRule('editor', named, []));
    expect([
      await statusOf(named.as(editor).get()),
      await statusOf(other.as(editor).post({})),
    ]).toEqual([403, 201]);
    await ok(suite.root.delete(`${RULES}/${rule.id}`));
    await ok(named.as(editor).post({}));
  });

  it('keep a masked relation from showing through its other side', async () => {
    const person = await newType({});
    const book = await newType({}, belongsTo('author', person));
    const books = belongsTo('books', book, { relation_type: 'has_many', via: 'author' });
    await ok(person.change([field('title'), field('body'), field('fee', 'number'), books]));
    const author = await person.add({});
    const id = await book.add({ title: 'Anonymous', author });
    const caller = await limitedTo(person, ['read']);
    const paths = ['?populate=*', `/${author}/relations/books`, '?filters[books.title]=Anonymous'];
    const shown = async () => {
      const answers = await Promise.all(paths.map((path) => person.as(caller).get(path)));
      return answers.map(
        ({ status, text }, at) => status === 200 && text.includes(at < 2 ? id : author),
      );
    };
    await ok(setRule(caller.role, book, ['read']));
    expect(await shown()).toEqual([true, true, true]);
    await ok(setRule(caller.role, book, ['read'], { field_mask: ['author'] }));
    expect(await shown()).toEqual([false, false, false]);
  });

  it('search the fields that are not masked', async () => {
    const type = await newType({}, field('notes'));
    const id = await type.add({ title: 'Größe', body: 'plain words', notes: 'hidden words' });
    const reader = type.as(await limitedTo(type, ['read'], { field_mask: ['notes'] }));
    const found = await Promise.all(
      ['grösse', 'PLAIN', 'hidden', 'plain hidden'].map((q) =>
        reader.ids(`?q=${encodeURIComponent(q)}`),
      ),
    );
    expect(found).toEqual([[id], [id], [], []]);
  });

  it('keep the links that a writer is not shown', async () => {
    const tag = await newType();
    const [shown, hidden] = [await tag.add(), await tag.add({ _status: 'draft' })];
    const type = await newType({}, manyToMany('tags', tag), belongsTo('main', tag));
    const id = await type.add({ tags: [hidden] });
    const caller = await limitedTo(type, [...WRITES, 'publish']);
    await ok(setRule(caller.role, tag, ['read']));
    await ok(type.as(caller).put(id, { tags: [shown] }));
    expect(idsOf((await type.data(id, '?populate=tags')).tags)).toEqual([shown, hidden]);
    await expectRefused(type.as(caller).put(id, { main: hidden }), 422, 'main');
  });

  it('hold a replay to the rules of the present', async () => {
    const type = await newType({});
    const id = await type.add({ fee: 7 });
    const caller = await limitedTo(type, [...WRITES, 'publish']);
    const operations = [{ op: 'update', type: type.name, id, data: { title: 'a' } }];
    const send = () => caller.post('/api/v1/batch', { operations }, { key: 'once' });
    const first = await send();
    expect((await send()).text).toBe(first.text);
    await ok(setRule(caller.role, type, [...WRITES, 'publish'], { field_mask: ['fee'] }));
    const replay = await send();
    expect([replay.headers['idempotency-replayed'], replay.body.results[0].data]).toEqual([
      'true',
      { title: 'a' },
    ]);
  });

  it('limit files, of which the public ones need publish', async () => {
    const caller = await limitedTo({ name: '_media' }, WRITES, { own: true });
    const theirs = await stored(suite.root, file('theirs.txt', 'a'));
    const send = (...more: [string, string][]) =>
      upload(caller, [file('mine.txt', 'b'), ...more], {}, '/api/v1/media');
    const [mine] = await ok(send());
    expect(idsOf((await ok(caller.get('/api/v1/media'))).data)).toEqual([mine.id]);
    const asks = [
      caller.get(mine.url),
      caller.get(theirs.url),
      send(['public', 'true']),
      caller.patch(`/api/v1/media/${mine.id}`, { public: true }),
    ];
    expect(await Promise.all(asks.map(statusOf))).toEqual([200, 404, 403, 403]);
    await ok(suite.root.delete(`${MEDIA}/${theirs.id}`));
  });

  it('reach another replica within 5 s, and follow a renamed field there at once', async () => {
    const replica = await suite.replica();
    const type = await newType({});
    const id = await type.add({ fee: 7 });
    const caller = await limitedTo(type, ['read'], { field_mask: ['fee'] });
    const there = type.as(caller.on(replica));
    expect(await there.data(id)).toEqual({});
    await ok(type.change([field('price', 'number', { renamed_from: 'fee' })]));
    expect((await there.get(`/${id}`)).text).not.toContain('price');
    expect(await there.data(id)).toEqual({});

    await ok(setRule(caller.role, type, []));
    await eventually(async () => expect(await statusOf(there.get())).toBe(403), 5000);
    await replica.stop();
  });

  it('are checked, replaced and explained', async () => {
    const type = await newType({ public_read: true }, field('code', 'text', { required: true }));
    await expectRefused(setRule('admin', type, []), 422, 'role');
    await expectRefused(setRule('a', type, ['write']), 422, 'actions');
    await expectRefused(setRule('a', type, ['read'], { field_mask: ['fees'] }), 422, 'field_mask');
    await expectRefused(setRule('anonymous', type, ['read']), 422, 'actions');
    await expectRefused(setRule('anonymous', { name: '*' }, ['create']), 422, 'schema_name');
    for (const role of ['nobody', 'anonymous']) {
      await expectRefused(suite.root.post(KEYS, { name: 'a', roles: [role] }), 422, 'roles');
    }

    const first = await ok(setRule('intern', type, ['read']));
    const again = await ok(
      setRule(' Intern', { name: type.name.toUpperCase() }, ['create', 'history'], {
        field_mask: ['Code'],
      }),
    );
    expect(again).toMatchObject({ id: first.id, schema_name: type.name, field_mask: ['code'] });
    const causes = [
      /No user or API key/,
      /Without read, history/,
      /has no drafts/,
      /is public/,
      /required field code is masked/,
    ];
    expect(again.warnings).toEqual(causes.map((cause) => expect.stringMatching(cause)));
    expect(await ok(suite.root.post(RULES, again))).toEqual(again);
    expect((await ok(setRule('intern', { name: 'nothing' }, []))).warnings).toEqual([
      'There is no content type nothing.',
    ]);
  });

  it('tell a user only of the types and fields that they may use', async () => {
    const type = await newType();
    await ok(setRule('guest-author', type, ['read', 'create'], { own: true, field_mask: ['fee'] }));
    const user = await suite.cms.addUser(suite.root, 'guest-author');
    expect(await ok(user.get(SCHEMAS))).toMatchObject([
      { name: type.name, fields: [{ name: 'title' }, { name: 'body' }] },
    ]);
    expect(await ok(user.get('/api/admin/auth/rights'))).toEqual([
      { schema_name: type.name, own: ['read', 'create'], others: [], is_editor: true },
    ]);
  });

  it('refuse an API key for an empty list of types, which would get all', async () => {
    await expectRefused(
      suite.root.post(KEYS, { name: 'a', roles: ['editor'], schemas: [] }),
      422,
      'schemas',
    );
  });

  describe('for the role anonymous', () => {
    let message: TestType;
    let guest: ApiClient;
    const send = (data: object, key?: string) =>
      guest.post(message.url, { data: { email: 'ana@example.com', ...data } }, { key });
    beforeAll(async () => {
      guest = suite.cms.anonymous;
      message = await newType(DRAFTS, field('email', 'email', { required: true }));
      await ok(setRule('anonymous', message, ['create'], { field_mask: ['fee'] }));
    });

    it('make a draft, once under a key, and answer with only its id', async () => {
      const key = randomUUID();
      const [first, repeat] = [
        await send({ title: 'Hello' }, key),
        await send({ title: 'Hello' }, key),
      ];
      expect([first.status, first.body]).toEqual([201, { id: expect.any(String) }]);
      expect([repeat.headers['idempotency-replayed'], repeat.body]).toEqual(['true', first.body]);
      expect(await ok(message.get(ANY_STATUS))).toMatchObject([
        { id: first.body.id, data: { _status: 'draft' } },
      ]);
    });

    it('allow nothing else', async () => {
      const asks = [
        guest.get(message.url),
        guest.post(`${message.url}/bulk`, { items: [{}] }),
        guest.post(`/api/admin/entries/${message.name}`, { data: {} }),
        (await newType({ ...DRAFTS, public_read: true })).as(guest).post({}),
        send({ _status: 'published' }),
        send({ fee: 1 }),
        send({ email: undefined }),
        send({}, 'guessable'),
        send({ title: 'x'.repeat(40_000) }),
      ];
      expect(await Promise.all(asks.map(statusOf))).toEqual([
        401, 401, 401, 401, 403, 403, 422, 400, 413,
      ]);
    });

    it('are rate-limited', async () => {
      const statuses = [];
      for (let at = 0; at < 9; at++) statuses.push(await statusOf(send({})));
      expect([statuses[0], statuses.at(-1)]).toEqual([201, 429]);
    });
  });
});
