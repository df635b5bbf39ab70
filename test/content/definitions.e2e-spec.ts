import { describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { SCHEMAS, TestType, belongsTo, field, manyToMany, times } from './support.js';
import { expectRefused, statusOf } from './support.js';

describe.each(inThisRun(ENGINES))('definitions on %s', (engine) => {
  const suite = useCms(engine);
  const define = (fields?: object[], options = {}) => TestType.define(suite.root, fields, options);
  const read = ({ name }: TestType) => suite.root.get(`${SCHEMAS}/${name}`);
  const sending = (type: TestType, headers: Record<string, string>) =>
    type.as(suite.root.with(headers));

  describe('versions', () => {
    it('lets one of several admins change the version that all of them read', async () => {
      const type = await define();
      const { headers, body } = await read(type);
      expect([body.version, headers.etag]).toEqual([1, expect.stringMatching(/^"1-[\w-]+"$/)]);

      const admin = sending(type, { 'if-match': headers.etag! });
      const answers = await Promise.all(times(4, (at) => admin.change([field(`f${at}`)])));
      expect(answers.map(({ status }) => status).sort()).toEqual([200, 412, 412, 412]);
      const won = answers.find(({ status }) => status === 200)!;
      expect(won.body.version).toBe(2);
      expect(await read(type)).toMatchObject({
        body: won.body,
        headers: { etag: won.headers.etag },
      });
    });

    it('only creates with If-None-Match: *, and only changes with If-Match', async () => {
      const type = new TestType(suite.root);
      expect(await statusOf(sending(type, { 'if-match': '*' }).change([]))).toBe(412);
      const creator = sending(type, { 'if-none-match': '*' });
      const statuses = await Promise.all(times(3, () => statusOf(creator.change([field('a')]))));
      expect(statuses.sort()).toEqual([200, 412, 412]);
      const misused = sending(type, { 'if-none-match': '"1"' }).change([]);
      await expectRefused(misused, 422, 'If-None-Match');
    });

    it('deletes only the version that was read', async () => {
      const type = await define();
      await ok(type.change([]));
      const remove = (tag: string) =>
        statusOf(suite.root.delete(`${SCHEMAS}/${type.name}`, { headers: { 'if-match': tag } }));
      expect([await remove('"1"'), await remove('nonsense')]).toEqual([412, 412]);
      expect(await remove('W/"2-digest"')).toBe(204);
    });
  });

  describe('protections', () => {
    it('stay until a definition lifts them', async () => {
      const people = await define();
      const fields = (cost = {}, owner = {}) => [
        field('cost', 'number', cost),
        belongsTo('owner', people, { required: true, ...owner }),
      ];
      const protectionsAfter = async (pending: ReturnType<TestType['change']>) => {
        const { fields, public_read } = await ok(pending);
        return [fields[0].private, fields[1].on_delete, public_read];
      };
      const type = await define(fields({ private: true }, { on_delete: 'restrict' }), {
        public_read: true,
      });
      expect(await protectionsAfter(type.change(fields()))).toEqual([true, 'restrict', true]);

      const moved = fields(
        { name: 'price', renamed_from: 'cost' },
        { name: 'seller', renamed_from: 'owner' },
      );
      expect(await protectionsAfter(type.change(moved))).toEqual([true, 'restrict', true]);

      const open = fields({ name: 'price', private: false }, { on_delete: 'cascade' });
      const lifted = type.change(open, { public_read: false });
      expect(await protectionsAfter(lifted)).toEqual([false, 'cascade', false]);
    });

    it('include drafts, the bin and the display name', async () => {
      const set = { with_draft_publish: true, with_soft_delete: true, display_name: 'Posts' };
      const type = await define([], set);
      expect(await ok(type.change([field('title')]))).toMatchObject(set);
      const off = { with_draft_publish: false, with_soft_delete: false, display_name: ' ' };
      expect(await ok(type.change([], off))).toMatchObject({ ...off, display_name: type.name });
    });

    it('keep the target of a required relation, unless it says cascade', async () => {
      const people = await define();
      const author = await people.add();
      const required = [belongsTo('author', people, { required: true })];
      const [fresh, tightened] = [
        await define(required),
        await define([belongsTo('author', people)]),
      ];
      expect((await ok(tightened.change(required))).fields[0].on_delete).toBe('restrict');
      await fresh.add({ author });
      expect([await statusOf(people.delete(author)), await fresh.count()]).toEqual([409, 1]);
    });

    it('leave cascade to a relation that format 2 stored without on_delete', async () => {
      const people = await define();
      const fields = [belongsTo('author', people, { required: true })];
      const posts = await define(fields);
      await suite.database.query(`update content_types set stamp = 'old-${posts.name}', definition =
        replace(replace(definition, ',"on_delete":"restrict"', ''), '"format":4', '"format":2')
        where name = '${posts.name}' returning id`);
      expect((await read(posts)).body.fields[0].on_delete).toBe('cascade');
      expect((await ok(posts.change(fields))).fields[0].on_delete).toBe('cascade');
      const author = await people.add();
      await posts.add({ author });
      expect([await statusOf(people.delete(author)), await posts.count()]).toEqual([204, 0]);
    });

    it('come back with a private field that was removed', async () => {
      const type = await define([field('cost', 'number', { private: true })]);
      await ok(type.change([]));
      expect((await ok(type.change([field('cost', 'number')]))).fields[0].private).toBe(true);
    });

    it('refuse on_delete where it would have no effect', async () => {
      const type = await define();
      for (const unfit of [field('a'), belongsTo('a', type), manyToMany('a', type)]) {
        const change = type.change([{ ...unfit, on_delete: 'restrict' }]);
        await expectRefused(change, 422, 'fields.0.on_delete');
      }
    });
  });

  describe('values as people write them', () => {
    const FORMATTED = ['email', 'url', 'uid', 'date', 'datetime'];

    it('reads times in other spellings, and says when the zone is missing', async () => {
      const type = await define([field('at', 'datetime')]);
      const id = await type.add({ at: ' 2030-01-31 11:30+0200' });
      expect(await type.data(id)).toEqual({ at: '2030-01-31T09:30:00.000Z' });
      expect(await type.ids('?filters[at]=2030-01-31T10:30+01:00')).toEqual([id]);
      expect((await type.post({ at: '2030-01-31 11:30' })).body.error).toMatch(/no time zone/);
    });

    it('takes empty text for no value, unless one is required', async () => {
      const fields = (more: object) => FORMATTED.map((name) => field(name, name, more));
      const all = (value: unknown) => Object.fromEntries(FORMATTED.map((name) => [name, value]));
      const optional = await define(fields({ unique: true }));
      for (const id of await optional.addMany([all(''), all(''), all('  ')])) {
        expect(await optional.data(id)).toEqual(all(null));
      }
      const required = await define(fields({ required: true }));
      await expectRefused(required.post(all('')), 422, ...FORMATTED);
    });

    it('lets empty text repeat in an optional unique field', async () => {
      const nickname = (more = {}) => [field('nickname', 'text', { unique: true, ...more })];
      const type = await define(nickname());
      await type.addMany([{ nickname: '' }, { nickname: '' }]);
      await ok(type.put(await type.add({ nickname: 'a' }), { nickname: '' }));
      expect(await type.count('?filters[nickname]=')).toBe(3);
      expect(await statusOf(type.change(nickname({ required: true })))).toBe(409);
    });

    it('drops spaces around a value of a fixed form, and says which letters a uid has', async () => {
      const type = await define([field('slug', 'uid'), field('email', 'email'), field('title')]);
      const id = await type.add({ slug: 'a-b\n', email: ' a@example.com ', title: ' a ' });
      expect(await type.data(id)).toEqual({ slug: 'a-b', email: 'a@example.com', title: ' a ' });
      expect((await type.post({ slug: 'café' })).body.error).toMatch(/a-z and A-Z \(no accents\)/);
    });

    it('takes an entry back as it was read, populated too', async () => {
      const people = await define([field('name')]);
      const [ann, bob] = await people.addMany([{ name: 'Ann' }, { name: 'Bob' }]);
      const type = await define([belongsTo('author', people), manyToMany('fans', people)]);
      const id = await type.add({ author: ann, fans: [bob, ann] });
      const data = await type.data(id, '?populate=author,fans');

      await ok(type.put(id, data));
      expect(await type.data(id, '?populate=author,fans')).toEqual(data);
      await expectRefused(type.put(id, { ...data, author_id: bob }), 422, 'author_id');
      expect((await ok(type.put(id, { ...data, author: bob }))).data.author_id).toBe(bob);
    });
  });
});
