import 'reflect-metadata';
import { afterAll, beforeAll, describe, expect, it, jest } from '@jest/globals';
import { Test, type TestingModule } from '@nestjs/testing';
import { CompiledQuery } from 'kysely';
import { WriteEvents } from '../../src/cms/platform/events/write-events.js';
import { ContentTypesModule } from '../../src/cms/content-types/content-types.module.js';
import { ContentTypesService } from '../../src/cms/content-types/content-types.service.js';
import { readType } from '../../src/cms/content-types/definition/definition.pipe.js';
import { encodeCursor } from '../../src/cms/entries/input/cursor.js';
import { EntryReader } from '../../src/cms/entries/reading/entry-reader.js';
import { EntryCreator } from '../../src/cms/entries/writing/entry-creator.js';
import { EntryDeleter } from '../../src/cms/entries/deleting/entry-deleter.js';
import { BinService } from '../../src/cms/entries/deleting/bin.service.js';
import { DraftRepository } from '../../src/cms/entries/drafts/draft.repository.js';
import { EntryUpdater } from '../../src/cms/entries/writing/entry-updater.js';
import { MediaRecordsModule } from '../../src/cms/media/records/media-records.module.js';
import { Config } from '../../src/cms/platform/config/config.js';
import type { CallerContext } from '../../src/cms/platform/context/caller-context.js';
import { Database } from '../../src/cms/platform/database/database.js';
import {
  openEngine,
  parseDatabaseUrl,
} from '../../src/cms/platform/database/engines/open-engine.js';
import { InstallSecrets } from '../../src/cms/platform/secrets/install-secrets.js';
import { migrate } from '../../src/cms/platform/database/migrate.js';
import { MIGRATIONS } from '../../src/cms/platform/database/migrations/index.js';
import { TenantCleanup } from '../../src/cms/tenants/tenant-cleanup.js';
import { DatabaseHost, ENGINES, inThisRun } from '../support/test-database.js';
import { belongsTo, field, idsOf, manyToMany, times } from './support.js';

const ENTRIES = 5000;
const admin: CallerContext = {
  kind: 'user',
  userId: 'u',
  tenantId: 't',
  homeTenantId: 't',
  roles: ['admin'],
  schemas: [],
};

describe.each(inThisRun(ENGINES))('the queries behind entries on %s', (engine) => {
  let host: DatabaseHost;
  let database: Database;
  let app: TestingModule;
  let posts: string[];
  let people: string[];

  const define = async (name: string, fields: any[]) =>
    app
      .get(ContentTypesService)
      .define(admin, await readType({ name, fields, with_soft_delete: true }));
  const page = (query: object, filters = {}) =>
    app.get(EntryReader).page(admin, 'post', query, filters);

  async function queriesOf(work: () => Promise<unknown>) {
    const spies = [jest.spyOn(database, 'execute'), jest.spyOn(database, 'lookUp')];
    await work();
    const queries = spies.flatMap((spy) => spy.mock.calls.map(([query]) => query));
    for (const spy of spies) spy.mockRestore();
    return queries;
  }

  beforeAll(async () => {
    host = await DatabaseHost.start(engine);
    const { url, query } = await host.create();
    if (engine === 'postgres') {
      // Autovacuum would gather statistics of some tables, or of half their rows, at any moment.
      await query('alter system set autovacuum = off');
      await query('select pg_reload_conf()');
    }
    database = new Database(await openEngine(parseDatabaseUrl(url)!, 2));
    await migrate(database, MIGRATIONS);
    const tenant = {
      id: 't',
      slug: 'own',
      name: 'Own',
      enabled: 1,
      created_at: '',
      updated_at: '',
    };
    await database.query
      .insertInto('tenants' as any)
      .values(tenant)
      .execute();
    const providers = [
      { provide: Database, useValue: database },
      {
        provide: Config,
        useValue: { get: (name: string) => (name === 'JWT_SECRET' ? undefined : 2 ** 20) },
      },
      InstallSecrets,
      TenantCleanup,
      WriteEvents,
    ];
    const platform = { module: class Platform {}, global: true, providers, exports: providers };
    app = await Test.createTestingModule({
      imports: [platform, MediaRecordsModule, ContentTypesModule],
    }).compile();

    const person = await define('person', [belongsTo('boss', { name: 'person' })]);
    await define('post', [
      field('n', 'number', { unique: true }),
      field('even', 'boolean', { indexed: true }),
      field('price', 'number', { indexed: true }),
      field('title'),
      belongsTo('author', person),
      manyToMany('fans', person),
    ]);
    const creator = app.get(EntryCreator);
    people = idsOf(
      await creator.createMany(
        admin,
        'person',
        times(1000, () => ({})),
      ),
    );
    posts = [];
    while (posts.length < ENTRIES) {
      const items = people.map((id, at) => ({
        n: posts.length + at,
        even: at % 2 === 0,
        price: posts.length + at,
        title: at === 500 ? 'common rare' : 'common',
        author: id,
        fans: [id],
      }));
      posts.push(...idsOf(await creator.createMany(admin, 'post', items)));
    }
  }, 300_000);

  afterAll(async () => {
    await database?.close();
    await host?.stop();
  });

  it('are as many to populate 200 rows as to populate one', async () => {
    const populated = (limit: number) =>
      queriesOf(async () => {
        const { data } = await page({ limit }, { populate: 'author.boss,fans.boss' });
        const related = { author: { boss_id: null }, fans: [{ boss_id: null }] };
        expect(JSON.parse(JSON.stringify(data))).toMatchObject(
          times(limit, () => ({ data: related })),
        );
      });
    const { length } = await populated(1);
    expect(length).toBeGreaterThan(0);
    expect(await populated(200)).toHaveLength(length);
  });

  it('are one for a plain create, besides its audit record', async () => {
    await define('plain', [field('title')]);
    const create = () => app.get(EntryCreator).createOne(admin, 'plain', { title: 'a' });
    await create();
    // The cached definition may run out between two creates, but hardly before each of three.
    const counts = [await queriesOf(create), await queriesOf(create), await queriesOf(create)];
    expect(Math.min(...counts.map(({ length }) => length))).toBe(1);
  });

  it('never use a definition that was rolled back', async () => {
    const create = () => app.get(EntryCreator).createOne(admin, 'undone', { added: 'a' });
    await define('undone', []);
    const undone = database.transaction(async () => {
      await define('undone', [field('added')]);
      await create();
      throw new Error('undo');
    });
    await expect(undone).rejects.toThrow('undo');
    await expect(create()).rejects.toMatchObject({ errors: [{ code: 'unknown_field' }] });
  });

  /** The steps of a query's plan that read a whole table or type. */
  async function walksOf({ sql, parameters }: CompiledQuery): Promise<string[]> {
    const explain = async (how: string) =>
      (
        await database.query.executeQuery<any>(
          CompiledQuery.raw(`explain ${how} ${sql}`, [...parameters]),
        )
      ).rows;
    if (engine === 'postgres') {
      const steps = (await explain('(analyze, costs off, timing off)')).map(
        (row) => row['QUERY PLAN'],
      );
      return steps.filter((step) => /(rows=|loops=|Filter: )\d{4}/.test(step));
    }
    const steps: string[] = (await explain('query plan')).map((row) => row.detail);
    // Reading a type in the order of its index is fine where a limit ends it.
    const isPage = /order by (\w+.id desc|place( desc)?, (hit.id asc|id)) limit/.test(sql);
    const sorts = steps.filter((step) => step === 'USE TEMP B-TREE FOR ORDER BY').length;
    const readsAll =
      /entries_by_type \(type_id=\?( AND state=\?)?\)|entries_by_creation \(type_id=\?\)|entry_order.*\(field_key=\?\)/;
    return steps.filter(
      (step) =>
        /^SCAN entr(?!y_search VIRTUAL)/.test(step) ||
        (readsAll.test(step) && (!isPage || sorts > 1)),
    );
  }

  describe.each(['without', 'with'])('%s statistics', (statistics) => {
    beforeAll(async () => {
      if (statistics === 'with') await database.query.executeQuery(CompiledQuery.raw('analyze'));
    });

    it.each<[string, () => Promise<unknown>]>([
      ['a read by id', () => app.get(EntryReader).get(admin, 'post', posts[2000]!)],
      ['a first page', () => page({})],
      [
        'a deep cursor page',
        () => page({ cursor: encodeCursor({ sort: [], keys: [], id: posts[2000]! }) }),
      ],
      ['a filter on a rare value', () => page({}, { 'filters[n]': '7' })],
      ['a filter on a common value', () => page({}, { 'filters[even]': 'true' })],
      ['a populated page', () => page({}, { populate: 'author.boss,fans' })],
      [
        'either of two rare values',
        () => page({}, { 'filters[or][0][n]': '7', 'filters[or][1][author]': people[7] }),
      ],
      ['a sort', () => page({}, { sort: '-price' })],
      ['a sort with many ties', () => page({}, { sort: '-even' })],
      [
        'a deep page among ties',
        () => page({ cursor: encodeCursor({ sort: ['-even'], keys: ['0'], id: posts[3001]! }) }),
      ],
      ['a sorted range', () => page({}, { sort: 'price', 'filters[price][gt]': '2000' })],
      ['a wide range', () => page({}, { 'filters[price][gt]': '2000' })],
      ['a narrow range', () => page({}, { 'filters[price][lt]': '50' })],
      ['a search for a rare word', () => page({}, { q: 'rare' })],
      ['a search for a common word', () => page({}, { q: 'comm' })],
      ['a filter through a relation', () => page({}, { 'filters[author.id]': people[7] })],
      ['a filter on a relation', () => page({}, { 'filters[author]': people[7] })],
      [
        'an update',
        () =>
          app
            .get(EntryUpdater)
            .update(admin, { type: 'post', id: posts[1]! }, { even: true, fans: [people[2]] }),
      ],
      [
        'a delete',
        () => app.get(EntryDeleter).delete(admin, { type: 'person', id: people.pop()! }),
      ],
      [
        'an undelete',
        async () => {
          const at = { type: 'person', id: people.pop()! };
          await app.get(EntryDeleter).delete(admin, at);
          await app.get(BinService).undelete(admin, at, {});
        },
      ],
      ['the look for due schedules', () => app.get(DraftRepository).dueSchedules().next()],
    ])('read only what they need for %s', async (_what, work) => {
      const selects = (await queriesOf(work)).filter(({ sql }) => /^select.*\bentr/s.test(sql));
      expect(selects).not.toEqual([]);
      for (const query of selects)
        expect([query.sql, await walksOf(query)]).toEqual([query.sql, []]);
    });
  });

  // Until it has statistics, PostgreSQL takes a type of this size for less than a page.
  it('read only a page for the latest entries', async () => {
    await database.query.executeQuery(CompiledQuery.raw('analyze'));
    const queries = await queriesOf(() => page({}, { sort: '-created_at' }));
    const select = queries.find(({ sql }) => sql.includes('order by'))!;
    expect(await walksOf(select)).toEqual([]);
  });
});
