import { describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import {
  SCHEMAS,
  TestType,
  belongsTo,
  expectConflict,
  expectRefused,
  field,
  manyToMany,
  statusOf,
  times,
} from './support.js';

const ruled = (type: string, rule: string, params: object, more = {}) =>
  field('a', type, { validation: [{ rule, params }], ...more });

describe.each(inThisRun(ENGINES))('content types on %s', (engine) => {
  const suite = useCms(engine);
  const define = (fields?: object[], options?: object) =>
    TestType.define(suite.root, fields, options);

  it('answers with a definition that can be sent back', async () => {
    const { root } = suite;
    const answer = await root.post(SCHEMAS, { name: 'post', fields: [field('title')] });
    expect(answer).toMatchObject({
      status: 200,
      body: {
        name: 'post',
        display_name: 'post',
        with_draft_publish: false,
        with_soft_delete: false,
      },
    });
    expect(answer.body.fields).toEqual([
      field('title', 'text', { required: false, unique: false, indexed: false, validation: [] }),
    ]);
    const again = await ok(root.post(SCHEMAS, { ...answer.body, display_name: 'Posts' }));
    expect(again).toEqual({
      ...answer.body,
      display_name: 'Posts',
      version: 2,
      updated_at: expect.any(String),
    });
    expect([await ok(root.get(`${SCHEMAS}/post`)), await ok(root.get(SCHEMAS))]).toEqual([
      again,
      [again],
    ]);
  });

  it.each<[object[], string]>([
    [[field('1st')], 'fields.0.name'],
    [[field('_status')], 'fields.0.name'],
    [[field('__proto__')], 'fields.0.name'],
    [[field('a'), field('a')], 'fields.1.name'],
    [[field('a_id'), belongsTo('a', { name: 'bad' })], 'fields.0.name'],
    [[field('a', 'blob')], 'fields.0.field_type'],
    [[belongsTo('a', { name: 'nowhere' })], 'fields.0.relation_to'],
    [[field('a', 'relation', { relation_to: 'bad' })], 'fields.0.relation_type'],
    [[{ ...manyToMany('a', { name: 'bad' }), required: true }], 'fields.0.required'],
    [[ruled('number', 'min', { min: 1 }, { default: 0 })], 'fields.0.default'],
    [[ruled('number', 'range', { min: 2, max: 1 })], 'fields.0.validation.0'],
    [[ruled('number', 'enum', { values: ['1'] })], 'fields.0.validation.0'],
    [[ruled('boolean', 'regex', { pattern: 'a' })], 'fields.0.validation.0'],
    [[ruled('text', 'regex', { pattern: '(a)\\1' })], 'fields.0.validation.0'],
  ])('refuses the fields %j', async (fields, named) => {
    await expectRefused(suite.root.post(SCHEMAS, { name: 'bad', fields }), 422, named);
  });

  it('bounds the patterns and the defaults of a type', async () => {
    const patterns = times(21, (at) => ({
      ...ruled('text', 'regex', { pattern: 'a' }),
      name: `f${at}`,
    }));
    for (const fields of [patterns, [field('a', 'text', { default: 'a'.repeat(33_000) })]]) {
      await expectRefused(suite.root.post(SCHEMAS, { name: 'bad', fields }), 422, 'fields');
    }
  });

  it('applies rules to creates and updates, even with a pattern that would backtrack', async () => {
    const type = await define([ruled('text', 'regex', { pattern: '^(a+)+$' })]);
    await expectRefused(type.post({ a: `${'a'.repeat(5000)}!` }), 422, 'a');
    await expectRefused(type.put(await type.add({ a: 'aaa' }), { a: 'b' }), 422, 'a');
  });

  it('deletes a type only once it is empty and nothing points to it', async () => {
    const type = await define(undefined, { with_draft_publish: true, with_soft_delete: true });
    const pointer = await define([belongsTo('to', type)]);
    const remove = () => suite.root.delete(`${SCHEMAS}/${type.name}`);
    const id = await type.add({ _status: 'draft' });
    await expectConflict(remove(), /still has entries/);
    await ok(type.delete(id));
    await expectConflict(remove(), /entries in the bin/);
    await ok(type.change([], { with_soft_delete: false }));
    await expectConflict(remove(), /entries in the bin/);
    await ok(type.delete('bin'));
    await expectConflict(remove(), new RegExp(`${pointer.name}.to points to`));
    await ok(pointer.change([]));
    expect([
      await statusOf(remove()),
      await statusOf(remove()),
      await statusOf(type.post({})),
    ]).toEqual([204, 404, 404]);
  });

  it('keeps the values of a removed field', async () => {
    const note = field('note', 'text', { unique: true });
    const type = await define([field('title'), note]);
    const [id, erased] = [await type.add({ note: 'kept' }), await type.add({ note: 'gone' })];
    await ok(type.change([field('title')]));
    await expectRefused(type.post({ note: 'kept' }), 422, 'note');
    await expectRefused(type.put(id, { note: 'changed' }), 422, 'note');
    await ok(type.put(id, { ...(await type.data(id)), title: 'new' }));
    expect((await ok(type.put(erased, { note: null }))).data).toEqual({});

    await expectConflict(type.change([field('note', 'number')]), /note must be a number/);
    await ok(type.change([field('title'), note]));
    expect(await type.data(id)).toEqual({ note: 'kept', title: 'new' });
    await expectRefused(type.post({ note: 'kept' }), 409, 'note');
    await type.add({ note: 'gone' });
  });

  it('refuses a new unique over duplicates and changes nothing, and takes it once they are gone', async () => {
    const type = await define([field('n', 'number', { indexed: true })], {
      with_draft_publish: true,
    });
    const twin = await type.add({ n: 599, _status: 'draft' });
    await type.addMany(times(600, (n) => ({ n })));
    const makeUnique = () =>
      type.change([field('n', 'number', { unique: true })], { with_draft_publish: true });
    const before = await ok(suite.root.get(`${SCHEMAS}/${type.name}`));

    await expectConflict(makeUnique(), new RegExp(`n can't be unique.*${twin}`));
    expect(await ok(suite.root.get(`${SCHEMAS}/${type.name}`))).toEqual(before);
    expect(await type.count('?filters[n]=0')).toBe(1);

    await ok(type.delete(twin));
    await ok(makeUnique());
    for (const n of [0, 349, 350, 599]) await expectRefused(type.post({ n }), 409, 'n');
    await ok(type.change([field('n', 'number')]));
    await type.add({ n: 0 });
  });

  it('gives a new required field its default, and refuses one without', async () => {
    const type = await define();
    const [empty, set] = [await type.add({ title: null }), await type.add({ title: 'own' })];
    await expectConflict(
      type.change([field('title', 'text', { required: true })]),
      /title is required/,
    );
    await ok(
      type.change([field('title', 'text', { required: true, indexed: true, default: 'none' })]),
    );
    expect([await type.ids('?filters[title]=none'), await type.ids('?filters[title]=own')]).toEqual(
      [[empty], [set]],
    );
  });

  it("changes a field's type or rules only if every value fits", async () => {
    const type = await define([field('a')]);
    const id = await type.add({ a: '2030-01-31T10:30:00+01:00' });
    await expectConflict(type.change([field('a', 'date')]), /a must be a date/);
    await expectConflict(type.change([ruled('text', 'max', { max: 3 })]), /a must be at most 3/);
    await expectConflict(type.change([belongsTo('a', type)]), /a can't become a relation/);
    await ok(type.change([field('a', 'datetime')]));
    expect(await type.ids('?filters[a]=2030-01-31T09:30:00Z')).toEqual([id]);
  });

  it('changes a relation only if its links fit', async () => {
    const [targets, others] = [await define(), await define()];
    const type = await define([manyToMany('to', targets)]);
    const [first, second] = await targets.addMany([{}, {}]);
    const id = await type.add({ to: [first, second] });
    await expectConflict(type.change([manyToMany('to', others)]), /to still points to/);
    await expectConflict(type.change([field('to')]), /to still points to/);
    await expectConflict(type.change([belongsTo('to', targets)]), /points to several/);

    await ok(type.change([]));
    await ok(targets.delete(first!));
    await ok(type.change([belongsTo('to', targets, { required: true })]));
    expect(await type.data(id)).toEqual({ to_id: second });
  });

  it('lets neither a draft nor a deleted entry out when its option is switched off', async () => {
    const type = await define([], { with_draft_publish: true, with_soft_delete: true });
    const id = await type.add({ _status: 'draft' });
    const off = { with_draft_publish: false, with_soft_delete: false };
    await expectConflict(type.change([], off), /while there are drafts/);
    await ok(type.delete(id));
    await ok(type.change([], off));
    expect(await type.ids()).toEqual([]);
  });

  it('takes what has no effect: an index on json', async () => {
    const type = new TestType(suite.root);
    const { fields } = await ok(
      type.change([ruled('text', 'max', { max: 2 }), field('b', 'json', { indexed: true })]),
    );
    expect(fields[0].validation).toEqual([{ rule: 'max', params: { max: 2 } }]);
    const id = await type.add({ a: 'ab', b: [1] });
    expect(
      await suite.database.query(`select 1 from entry_values where entry_id = '${id}'`),
    ).toEqual([]);
  });

  it('takes a field named id, which never hides the id of a populated entry', async () => {
    const type = await define([field('id', 'number')]);
    const pointer = await define([belongsTo('to', type)]);
    const id = await type.add({ id: 7 });
    expect([await type.data(id), await type.ids('?filters[id]=7')]).toEqual([{ id: 7 }, [id]]);
    const { to } = await pointer.data(await pointer.add({ to: id }), '?populate=to');
    expect(to).toEqual({ id, 'field:id': 7 });
  });
});
