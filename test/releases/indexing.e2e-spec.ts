import { afterAll, describe, expect, it } from '@jest/globals';
import { TestType } from '../content/support.js';
import { CmsProcess } from '../support/cms-process.js';
import { useCms } from '../support/cms-suite.js';
import { DatabaseHost, ENGINES, inThisRun } from '../support/test-database.js';
import { eventually } from '../support/waiting.js';
import { Fixtures } from './recording.js';

const fixtures = new Fixtures('1c408bc');
const ADDED = 2500;
const hook = (name: string) => ['--import', new URL(name, import.meta.url).href];

describe.each(inThisRun(ENGINES))(`indexing what ${fixtures.release} stored in %s`, (engine) => {
  const running: { stop(): Promise<void> }[] = [];
  afterAll(() => Promise.all(running.map((each) => each.stop())));

  it('shows its progress, goes on after a kill, and ends with every entry', async () => {
    const host = await DatabaseHost.start(engine);
    running.push(host);
    const database = await host.create();
    await fixtures.restore(engine, database);
    await database.query(`
      with recursive numbers (n) as (select 1000 union all select n + 1 from numbers where n < ${999 + ADDED})
      insert into entries (id, type_id, state, created_at, updated_at, data)
      select '00000000-0000-7000-8000-00000000' || n, id, 'published', created_at, updated_at,
        '{"title":"Émigré ' || n || '","price":' || n || '}'
      from numbers, content_types where name = 'post' returning id`);
    const rowsOf = async (table: string) =>
      Number((await database.query(`select count(*) as total from ${table}`))[0].total);
    const total = await rowsOf('entries');

    const recording = fixtures.recording(engine);
    const env = { DATABASE_URL: database.url, TEST_CLOCK_MS: String(recording.endedAt) };
    const killed = await CmsProcess.launch({ env, nodeArgs: hook('kill-while-indexing.mjs') });
    running.push(killed);
    expect(await killed.exited).toBeNull();
    expect(killed.output).toContain(`Indexing entries: 0 of ${total}`);
    const kept = await rowsOf('entry_index');
    expect(kept).toBeGreaterThanOrEqual(1000);
    expect(kept).toBeLessThanOrEqual(1500);

    const cms = await CmsProcess.start({ env, nodeArgs: hook('set-clock.mjs') });
    running.push(cms);
    expect(cms.output).toContain(`Indexing entries: 0 of ${total - kept}`);
    expect([await rowsOf('entry_index'), await rowsOf('entry_index_backlog')]).toEqual([total, 0]);

    const root = cms.anonymous.with(recording.writes.find(({ key }) => key === 'tenant')!.caller);
    const post = new TestType(root, 'post');
    expect(await post.count('?q=emigre')).toBe(ADDED);
    expect(await post.count('?filters[price][gte]=1000')).toBe(ADDED);
    expect((await post.get('?sort=-price&limit=1')).body[0].data.price).toBe(999 + ADDED);
    expect(await new TestType(root, 'tag').count('?q=GROSSE')).toBe(1);
  }, 180_000);
});

describe.each(inThisRun(ENGINES))('a Node upgrade that changes the segmenter, on %s', (engine) => {
  const suite = useCms(engine, { nodeArgs: hook('older-segmenter.mjs') });

  it('indexes what an older Node wrote, before and after its start', async () => {
    const [chinese, english] = [
      await TestType.define(suite.root),
      await TestType.define(suite.root),
    ];
    await chinese.addMany([{ title: 'Guide' }, { title: '上海旅游指南' }, { title: '海上日出' }]);
    await english.add({ title: 'Café' });

    const upgraded = await suite.replica({ nodeArgs: hook('short-minutes.mjs') });
    const reader = chinese.as(upgraded.anonymous.with(suite.root.headers));
    const found = () => reader.count(`?q=${encodeURIComponent('上海')}`);
    expect(upgraded.output).toContain('Indexing entries: 0 of 2');
    expect(await found()).toBe(1);

    await chinese.add({ title: '我们明天去上海' });
    await eventually(async () => expect(await found()).toBe(2));
  }, 120_000);
});

describe.each(inThisRun(ENGINES))('the names of files that 3f4b817 stored in %s', (engine) => {
  it('are folded again, so that a search still finds them', async () => {
    const stored = new Fixtures('3f4b817');
    const { endedAt, library } = stored.recording(engine);
    const host = await DatabaseHost.start(engine);
    let cms: CmsProcess | undefined;
    try {
      const database = await host.create();
      await stored.restore(engine, database);
      await database.query(
        "update media set search_text = 'مَدْرَسَة.jpg' where filename = 'plage.jpg' returning id",
      );
      const env = { DATABASE_URL: database.url, TEST_CLOCK_MS: String(endedAt) };
      cms = await CmsProcess.start({ env, nodeArgs: hook('set-clock.mjs') });
      const admin = cms.anonymous.with(library!.caller);
      const { text } = await admin.get(`/api/v1/media?q=${encodeURIComponent('مدرسة')}`);
      expect(text).toContain('plage.jpg');
    } finally {
      await cms?.stop();
      await host.stop();
    }
  }, 120_000);
});
