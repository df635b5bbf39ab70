import { beforeAll, describe, expect, it } from '@jest/globals';
import { ok, type ApiClient } from '../support/api-client.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { WITH_GATES, closeGate } from './gate-files.js';
import { SCHEMAS, TestType, belongsTo, field, manyToMany, times } from './support.js';
import { expectConflict, expectRefused, idsOf, statusOf } from './support.js';

type Reader = 'viewer' | 'anonymous';

const renamed = (from: string, to: object) => ({ ...to, renamed_from: from });

describe.each(inThisRun(ENGINES))('renaming a field on %s', (engine) => {
  const suite = useCms(engine, WITH_GATES);
  const define = (fields: object[], options = {}) => TestType.define(suite.root, fields, options);
  const revisionsOf = (type: TestType, id: string) => ok(type.get(`/${id}/revisions`));

  it('moves values, which stay unique and can be filtered and restored', async () => {
    const type = await define([field('slug', 'uid', { unique: true }), field('extra', 'json')]);
    const id = await type.add({ slug: 'first', extra: { slug: 'inner' } });
    await ok(type.put(id, { slug: 'second' }));
    const path = field('path', 'uid', { unique: true, required: true });
    const fields = [renamed('slug', path), field('extra', 'json')];

    expect((await ok(type.change(fields))).fields[0]).not.toHaveProperty('renamed_from');
    await ok(type.change(fields));
    expect(await type.data(id)).toEqual({ path: 'second', extra: { slug: 'inner' } });
    expect(await type.ids('?filters[path]=second')).toEqual([id]);
    await expectRefused(type.post({ path: 'second' }), 409, 'path');

    const [revision] = await revisionsOf(type, id);
    const restored = await ok(type.act(id, `revisions/${revision.id}/restore`));
    expect(restored.data).toEqual({ path: 'first', extra: { slug: 'inner' } });
  });

  it('moves links, in their order and in revisions', async () => {
    const people = await define([field('name')]);
    const [ann, bob] = await people.addMany([{}, {}]);
    const type = await define([belongsTo('author', people), manyToMany('fans', people)]);
    const id = await type.add({ author: ann, fans: [bob, ann] });
    await ok(type.put(id, { author: bob, fans: [ann] }));
    const writer = renamed('author', belongsTo('writer', people));
    await ok(type.change([writer, renamed('fans', manyToMany('readers', people))]));

    const readers = async () => idsOf((await ok(type.get(`/${id}/relations/readers`))).data);
    expect([await type.data(id), await readers()]).toEqual([{ writer_id: bob }, [ann]]);
    const [revision] = await revisionsOf(type, id);
    expect(revision.data).toEqual({ writer_id: ann });
    await ok(type.act(id, `revisions/${revision.id}/restore`));
    expect([await type.data(id), await readers()]).toEqual([{ writer_id: ann }, [bob, ann]]);
  });

  it('moves what a draft changes, and what a deleted entry held', async () => {
    const people = await define([field('name')]);
    const ann = await people.add();
    const options = { with_draft_publish: true, with_soft_delete: true };
    const type = await define([field('a'), belongsTo('x', people)], options);
    const [live, deleted] = (await type.addMany([{ a: 'live' }, { a: 'gone' }])) as [
      string,
      string,
    ];
    await ok(type.act(live, 'draft', { data: { a: 'next', x: ann } }));
    await ok(type.delete(deleted));
    await ok(
      type.change([renamed('a', field('b')), renamed('x', belongsTo('y', people))], options),
    );

    await ok(type.act(live, 'publish'));
    expect(await type.data(live)).toEqual({ b: 'next', y_id: ann, _status: 'published' });
    await ok(type.act(deleted, 'undelete'));
    expect(await type.data(deleted)).toEqual({ b: 'gone', y_id: null, _status: 'published' });
  });

  it('swaps names, but only for one version, so that a repeat does not swap them back', async () => {
    const people = await define([field('name')]);
    const [ann, bob] = await people.addMany([{}, {}]);
    const [a, b] = ['a', 'b'].map((name) => field(name, 'text', { unique: true }));
    const [x, y] = ['x', 'y'].map((name) => manyToMany(name, people));
    const type = await define([a!, b!, x!, y!]);
    const id = await type.add({ a: '1', b: '2', x: [ann, bob], y: [ann] });
    const swap = [renamed('b', a!), renamed('a', b!), renamed('y', x!), renamed('x', y!)];
    expect(await statusOf(type.change(swap))).toBe(428);
    expect(await statusOf(type.as(suite.root.with({ 'if-match': '*' })).change(swap))).toBe(428);
    await ok(type.changeFirstVersion(swap));
    expect(await statusOf(type.changeFirstVersion(swap))).toBe(412);

    const data = { a: '2', b: '1', x: [{ id: ann }], y: [{ id: ann }, { id: bob }] };
    expect(await type.data(id, '?populate=x,y')).toEqual(data);
    await expectRefused(type.post({ a: '2' }), 409, 'a');
    await type.add({ a: '1' });
  });

  it('passes a name on, once however often the definition is sent', async () => {
    const type = await define([field('a'), field('b')]);
    const id = await type.add({ a: '1', b: '2' });
    const fresh = field('a', 'text', { required: true, default: 'new' });
    for (const first of [[], [], [fresh], [fresh]]) {
      await ok(type.change([...first, renamed('a', field('b')), renamed('b', field('c'))]));
      expect(await type.data(id)).toEqual({ ...(first[0] && { a: 'new' }), b: '1', c: '2' });
    }
  });

  it('refuses what would lose or misfit a value, and changes nothing', async () => {
    const type = await define([field('a'), field('b')]);
    const id = await type.add({ a: '1', b: '2' });
    const from = 'fields.0.renamed_from';
    await expectRefused(type.change([renamed('typo', field('c'))]), 422, from);
    await expectConflict(type.change([renamed('a', field('c', 'number'))]), /c must be a number/);
    const taken = await type.change([renamed('a', field('b'))]);
    expect([taken.status, taken.body.entry_id]).toEqual([409, id]);
    expect(await type.data(id)).toEqual({ a: '1', b: '2' });
    expect((await ok(suite.root.get(`${SCHEMAS}/${type.name}`))).version).toBe(1);
  });

  it('sets aside what revisions hold under the new name', async () => {
    const type = await define([field('a'), field('b')]);
    const id = await type.add({ b: 'old' });
    await ok(type.put(id, { a: 'kept', b: null }));
    await ok(type.change([renamed('a', field('b'))]));
    expect(await type.data(id)).toEqual({ b: 'kept' });
    expect((await revisionsOf(type, id))[0].data).toEqual({ 'b:1': 'old' });
  });

  it('reaches every entry and revision, past one batch of rows or of bytes', async () => {
    const type = await define([field('a', 'text', { indexed: true })]);
    const ids = await type.addMany(times(1000, (at) => ({ a: `${at % 2}` })));
    const large = times(4, (at) => `${at}`.repeat(600_000));
    const id = await type.add({ a: 'small' });
    for (const a of large) await ok(type.put(id, { a }));
    await ok(type.change([renamed('a', field('b', 'text', { indexed: true }))]));

    expect(await type.count('?filters[b]=0')).toBe(500);
    expect(await type.data(ids[0]!)).toEqual({ b: '0' });
    const kept = (await revisionsOf(type, id)).map(({ data }: any) => data.b?.slice(0, 5));
    expect(kept).toEqual(['22222', '11111', '00000', 'small']);
  });

  describe('that is private', () => {
    const PUBLIC = { public_read: true };
    const SECRET = field('secret', 'text', { private: true });
    const CHANGES = {
      renamed: [field('title'), renamed('secret', field('note'))],
      swapped: [renamed('secret', field('title')), renamed('title', field('secret'))],
    };

    let viewer: ApiClient;
    beforeAll(async () => {
      viewer = await suite.cms.addUser(suite.root, 'viewer');
    });

    /** An entry with a secret, and every way to read it. */
    async function secretive(secret = SECRET, value = 'hush') {
      const type = await define([field('title'), secret], PUBLIC);
      const id = await type.add({ title: 'open', secret: value });
      await ok(type.put(id, { secret: `${value} ${value}` }));
      const parents = await define([belongsTo('child', type)], PUBLIC);
      const parent = `${parents.url}/${await parents.add({ child: id })}`;
      const urls = {
        entry: `${type.url}/${id}`,
        list: `${type.url}?fields=title`,
        revisions: `${type.url}/${id}/revisions`,
        populate: `${parent}?populate=child`,
        relation: `${parent}/relations/child`,
      };
      return { type, id, parents, urls };
    }

    it('keeps its values from viewers under the new name', async () => {
      const { type, urls } = await secretive();
      await ok(type.change(CHANGES.renamed));
      for (const url of Object.values(urls)) {
        const text = JSON.stringify(await ok(viewer.get(url)));
        expect([url, /open/.test(text), /hush/.test(text)]).toEqual([url, true, false]);
      }
      expect(await type.as(viewer).ids('?q=hush')).toEqual([]);
      expect(await type.ids('?q=hush')).toHaveLength(1);
      for (const query of ['?filters[note]=hush', '?sort=note', '?fields=note']) {
        expect(await statusOf(type.as(viewer).get(query))).toBe(422);
      }
    });

    /** What a reader is told who has the definition from before `change`, and the rows from after. */
    async function readAcross(
      who: Reader,
      url: string,
      at: string,
      change: () => Promise<unknown>,
    ) {
      const gate = closeGate(suite.cms, `rows.${at}`);
      const answer = (who === 'viewer' ? viewer : suite.cms.anonymous).get(url);
      await gate.reached();
      await change();
      gate.open();
      return answer;
    }

    const READS = [
      ['entry', 'viewer'],
      ['revisions', 'viewer'],
      ['populate', 'viewer'],
      ['relation', 'viewer'],
      ['entry', 'anonymous'],
      ['list', 'anonymous'],
      ['populate', 'anonymous'],
    ] as const;
    const gateOf = (read: string, type: TestType) =>
      read === 'populate' || read === 'relation' ? 'related' : type.name;

    describe.each(READS)('while a read (%s, %s) is under way', (read, who) => {
      it.each(['renamed', 'swapped'] as const)('keeps its values as it is %s', async (how) => {
        const { type, urls } = await secretive();
        const change = () => ok(type.changeFirstVersion(CHANGES[how]));
        const answer = await readAcross(who, urls[read], gateOf(read, type), change);
        const status = read === 'list' && how === 'swapped' ? 422 : 200;
        expect(answer).toMatchObject({ status, text: expect.not.stringContaining('hush') });
      });

      it("keeps its values as it becomes the type's first", async () => {
        const { type, id, urls } = await secretive(field('secret'), 'known');
        const url = urls[read].replace('fields=title', '');
        const answer = await readAcross(who, url, gateOf(read, type), async () => {
          await ok(type.change([field('title'), SECRET, { ...SECRET, name: 'added' }]));
          await ok(type.put(id, { secret: 'hush', added: 'hush' }));
          await ok(type.put(id, { added: 'hush hush' }));
        });
        expect(answer.text).toContain('open');
        expect(answer.text).not.toContain('hush');
      });
    });

    it.each([
      '?filters[title]=hush hush',
      '?sort=title',
      '/cursor?sort=title&limit=1',
      '/count?filters[title][contains]=hu',
    ])('refuses %s under way, once it has taken that name', async (query) => {
      const { type } = await secretive();
      const change = () => ok(type.changeFirstVersion(CHANGES.swapped));
      expect(await statusOf(readAcross('viewer', type.url + query, type.name, change))).toBe(422);
    });

    it('refuses a filter under way through a relation, once it has taken that name', async () => {
      const { type, parents } = await secretive();
      const url = `${parents.url}?filters[child.title]=hush hush`;
      const change = () => ok(type.changeFirstVersion(CHANGES.swapped));
      expect(await statusOf(readAcross('viewer', url, parents.name, change))).toBe(422);
    });

    it('is not found by a search under way', async () => {
      const { type } = await secretive();
      const change = () => ok(type.changeFirstVersion(CHANGES.swapped));
      expect(await ok(readAcross('viewer', `${type.url}?q=hush`, type.name, change))).toEqual([]);
    });
  });

  it("shows a removed field's values to an editor, who can erase them", async () => {
    const type = await define([field('title'), field('note')]);
    const id = await type.add({ title: 'a', note: 'left over' });
    await ok(type.change([field('title')]));
    expect(await type.data(id)).toEqual({ title: 'a', note: 'left over' });
    expect(await statusOf(type.put(id, { note: 'edited' }))).toBe(422);
    expect((await ok(type.put(id, { note: null }))).data).toEqual({ title: 'a' });
  });
});
