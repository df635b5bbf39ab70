import { beforeAll, describe, expect, it } from '@jest/globals';
import { ok, type ApiClient } from '../support/api-client.js';
import { ENGINES, useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';
import { SCHEMAS, TestType, belongsTo, expectRefused, field, statusOf, times } from './support.js';

const unique = [field('title', 'text', { unique: true })];

describe.each(ENGINES)('two replicas on %s', (engine) => {
  const suite = useCms(engine);
  let other: ApiClient;
  beforeAll(async () => {
    other = suite.root.on(await suite.replica());
  });

  /** One type, as each replica serves it. */
  async function define(fields?: object[], options?: object) {
    const here = await TestType.define(suite.root, fields, options);
    const there = here.as(other);
    return { here, there, either: (at: number) => (at % 2 ? here : there) };
  }

  it("hold to each other's definitions at once, whatever they have cached", async () => {
    const here = new TestType(suite.root);
    const there = here.as(other);
    expect(await statusOf(there.post({}))).toBe(404);
    await ok(here.change([field('title')]));
    const first = await there.add({ title: 'a' });

    await ok(here.change(unique));
    await expectRefused(there.post({ title: 'a' }), 409, 'title');
    await ok(here.change([...unique, field('body')]));
    const second = await there.add({ body: 'b' });

    for (const id of [first, second]) await ok(there.delete(id));
    await expectRefused(there.post({ title: 1 }), 422, 'title');
    await ok(suite.root.delete(`${SCHEMAS}/${here.name}`));
    expect(await statusOf(there.post({}))).toBe(404);
  });

  it('let one of many writers have a unique value', async () => {
    const { either } = await define(unique);
    const statuses = await Promise.all(
      times(20, (at) => statusOf(either(at).post({ title: 'a' }))),
    );
    expect(statuses.sort()).toEqual([201, ...times(19, () => 409)]);
  });

  it('do not deadlock over bulks that take the same values in opposite orders', async () => {
    const { here, there } = await define(unique);
    const items = times(1000, (at) => ({ title: `t${at}` }));
    const statuses = await Promise.all(
      [here.bulk(items), there.bulk(items.toReversed())].map(statusOf),
    );
    expect(statuses.sort()).toEqual([201, 409]);
  });

  it('lose none of the updates that name different fields', async () => {
    const names = times(20, (at) => `f${at}`);
    const { here, either } = await define(names.map((name) => field(name)));
    const id = await here.add();
    await Promise.all(names.map((name, at) => ok(either(at).put(id, { [name]: name }))));
    expect(await here.data(id)).toEqual(Object.fromEntries(names.map((name) => [name, name])));
    const revisions: { data: object }[] = await ok(here.get(`/${id}/revisions`));
    expect(revisions.map(({ data }) => Object.keys(data).length)).toEqual(
      times(20, (at) => 19 - at),
    );
  });

  it('index every entry that is written while the index is being added', async () => {
    const { here, there } = await define();
    let changed = false;
    const writers = times(4, async () => {
      while (!changed) await there.add({ title: 'a' });
    });
    await eventually(async () => expect(await here.count()).toBeGreaterThan(20));
    await ok(here.change([field('title', 'text', { indexed: true })])).finally(
      () => (changed = true),
    );
    await Promise.all(writers);
    expect(await here.count('?filters[title]=a')).toBe(await here.count());
  });

  // SQLite has one writer at a time, so only here can a request be stopped halfway beside another.
  if (engine !== 'postgres') return;

  /** Stops `first` just before it commits, starts `second`, and lets go once that has to wait too. */
  async function overlap(
    first: () => Promise<unknown>,
    second: () => ReturnType<TestType['post']>,
  ) {
    const waiting = (count: number) =>
      eventually(async () => {
        expect(await suite.database.query('select 1 from pg_locks where not granted')).toHaveLength(
          count,
        );
      });
    const release = await suite.database.blockWrites('audit_log');
    const earlier = first();
    await waiting(1);
    const later = second();
    await waiting(2).finally(release);
    await earlier;
    return later;
  }

  it('refuse a new unique over a duplicate that was not yet committed', async () => {
    const { here, there } = await define();
    await there.add({ title: 'a' });
    expect(
      await statusOf(
        overlap(
          () => there.add({ title: 'a' }),
          () => here.change(unique),
        ),
      ),
    ).toBe(409);
  });

  it('hold a write that waited for a change to the new definition', async () => {
    const { here, there } = await define();
    await there.add({ title: 'a' });
    await expectRefused(
      overlap(
        () => ok(here.change(unique)),
        () => there.post({ title: 'a' }),
      ),
      409,
      'title',
    );
  });

  it.each([false, true])('leave no entry pointing to a deleted one (softly: %s)', async (soft) => {
    const { here: parents } = await define([], { with_soft_delete: soft });
    const { there: children } = await define([
      belongsTo('parent', parents, { required: true, on_delete: 'cascade' }),
    ]);
    const [one, two] = [await parents.add(), await parents.add()];
    await expectRefused(
      overlap(
        () => ok(parents.delete(one)),
        () => children.post({ parent: one }),
      ),
      422,
      'parent',
    );
    await ok(
      overlap(
        () => children.add({ parent: two }),
        () => parents.delete(two),
      ),
    );
    expect(await children.count()).toBe(0);
  });

  it('spare an entry that has just been pointed elsewhere', async () => {
    const { here: parents } = await define();
    const { there: children } = await define([
      belongsTo('parent', parents, { required: true, on_delete: 'cascade' }),
    ]);
    const [one, two] = [await parents.add(), await parents.add()];
    const id = await children.add({ parent: one });
    await ok(
      overlap(
        () => ok(children.put(id, { parent: two })),
        () => parents.delete(one),
      ),
    );
    expect(await children.data(id)).toEqual({ parent_id: two });
  });
});
