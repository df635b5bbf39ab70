import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { copyFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { ok, type Answer } from '../support/api-client.js';
import { useCms } from '../support/cms-suite.js';
import { ROUTES } from '../support/routes/route-table.js';
import { prepare, send, type Call, type Route } from '../support/routes/route.js';
import { Tenant } from '../support/routes/tenant.js';
import { DatabaseHost, type TestDatabase } from '../support/test-database.js';
import { eventually } from '../support/waiting.js';
import { MAIN, onceward } from './support.js';

const POSTS = '/api/v1/content/post';
const PEOPLE = '/api/v1/content/person';
/** These tell of the process, and not of what is stored. */
const OF_THE_PROCESS =
  /\/(readyz|openapi|metrics|idempotency|cache|config|request-captures|deliveries)\b/;
const QUERIES = ['q=zepp', 'sort=-title', 'filters[score][gte]=3&populate=author,fans'];
const LATER = Date.UTC(2100, 0, 1, 0, 0, 0, 123);

describe('onceward copy', () => {
  const suite = useCms('sqlite');
  let postgres: DatabaseHost;
  let tenant: Tenant;
  let apiKey: string;
  let whileServing: Awaited<ReturnType<typeof copy>>;
  let keyed: Answer;
  const reads: [Route, Call, Answer][] = [];
  const lists: unknown[] = [];

  const copy = (source: { url: string }, to: string) =>
    onceward(['copy', '--to', to], { cwd: suite.cms.folder, env: { DATABASE_URL: source.url } });
  const tablesOf = (target: TestDatabase) =>
    target.query(`select tablename from pg_tables where schemaname = 'public'`);
  const keyedWrite = { data: { name: 'Zoë, "quoted" \\ {NULL}' } };

  /** A file of its own, as this process would keep one that it has queried in use. */
  async function sourceAfter(...statements: string[]) {
    const path = ({ url }: TestDatabase) => url.replace('sqlite:', '');
    const [edited, source] = [await suite.host.create(), await suite.host.create()];
    copyFileSync(path(suite.database), path(edited));
    for (const statement of statements) await edited.query(`${statement} returning 1`);
    await edited.query('pragma wal_checkpoint(truncate)');
    copyFileSync(path(edited), path(source));
    return source;
  }

  beforeAll(async () => {
    postgres = await DatabaseHost.start('postgres');
    tenant = await Tenant.create(suite, 'own');
    // Every route leaves its rows, so a new feature's tables are filled too.
    for (const route of ROUTES) {
      const call = await prepare(route, tenant);
      const answer = await send(tenant.root, route, call);
      if (route.name.startsWith('GET')) reads.push([route, call, answer]);
    }
    const items = Array.from({ length: 600 }, (_, n) => ({
      ...tenant.postData(),
      title: n % 50 === 0 ? `Zeppelin ${n}` : `Post ${n}`,
      body: 'x'.repeat(n === 7 ? 300_000 : 10),
    }));
    await ok(tenant.root.post(`${POSTS}/bulk`, { items }));
    apiKey = (await tenant.add('api-keys', { name: 'site', roles: ['viewer'] })).raw_key;
    keyed = await tenant.root.post(PEOPLE, keyedWrite, { key: 'before' });
    for (const read of reads) read[2] = await send(tenant.root, read[0], read[1]);
    for (const query of QUERIES) lists.push(await ok(tenant.root.get(`${POSTS}?${query}`)));

    whileServing = await copy(suite.database, (await postgres.create()).url);
    await suite.cms.kill('SIGTERM');
  }, 300_000);
  afterAll(() => postgres.stop());

  it('copies every row of every table', async () => {
    const [source, target] = [await sourceAfter(), await postgres.create()];
    const { code, stdout, stderr } = await copy(source, target.url);
    expect({ code, stderr }).toEqual({
      code: 0,
      stderr: expect.stringMatching(/^Copying: \d+ of/m),
    });

    const tables = await source.query(`
      select name from sqlite_schema where type = 'table' and name not like 'entry_search%'`);
    expect(stdout).toContain(`in ${tables.length} tables`);
    for (const { name } of tables) {
      const there = await target.query(`select * from ${name}`);
      const here = await source.query(`select * from ${name}`);
      const columns = Object.keys(here[0] ?? {}).filter((column) => column in (there[0] ?? {}));
      const lines = (rows: any[]) => rows.map((row) => columns.map((c) => textOf(row[c]))).sort();
      expect([name, lines(there)]).toEqual([name, lines(here)]);
    }
  });

  it('gives the same answers, and keeps logins, API keys and receipts', async () => {
    const target = await postgres.create();
    expect(await copy(await sourceAfter(), target.url)).toMatchObject({ code: 0 });
    const MEDIA_URL = `file:${suite.cms.folder}/data/media`;
    const cms = await suite.replica({ env: { DATABASE_URL: target.url, MEDIA_URL } });
    const root = cms.anonymous.with(tenant.root.headers);

    for (const [route, call, before] of reads) {
      const { status, body } = await send(root, route, call);
      expect([route.name, status]).toEqual([route.name, before.status]);
      if (!OF_THE_PROCESS.test(route.name))
        expect([route.name, body]).toEqual([route.name, before.body]);
    }
    for (const [at, query] of QUERIES.entries()) {
      expect(await ok(root.get(`${POSTS}?${query}`))).toEqual(lists[at]);
    }
    const repeat = await root.post(PEOPLE, keyedWrite, { key: 'before' });
    expect([repeat.headers['idempotency-replayed'], repeat.body]).toEqual(['true', keyed.body]);
    await ok(cms.anonymous.post('/api/admin/auth/login', tenant.credentials));
    await ok(cms.anonymous.with({ 'x-api-key': apiKey }).get(POSTS));
    await ok(root.post(POSTS, { data: tenant.postData() }));
  });

  it("keeps the outbox's times, and lets a group's next message queue behind the copied ones", async () => {
    const message = (position: number, dueAt: number | null) => `
      insert into outbox (position, id, topic, group_name, not_before, due_at, body)
      values (${position}, '${randomUUID()}', 'topic', 'line', ${LATER}, ${dueAt}, '${position}')`;
    const target = await postgres.create();
    await copy(await sourceAfter(message(9001, LATER), message(9002, null)), target.url);
    await target.query(`
      insert into outbox (id, topic, group_name, added_by, not_before, body)
      values (gen_random_uuid(), 'topic', 'line', pg_current_xact_id(), now(), 'next')`);
    expect(
      await target.query(`select body, due_at from outbox where topic = 'topic' order by position`),
    ).toEqual([
      { body: '9001', due_at: new Date(LATER) },
      { body: '9002', due_at: null },
      { body: 'next', due_at: null },
    ]);
  });

  it('refuses a source that a server has open, even an idle one', () => {
    expect(whileServing).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Stop the server'),
    });
  });

  it('refuses a target that has a table', async () => {
    const target = await postgres.create();
    await target.query('create table notes (text text)');
    const { code, stderr } = await copy(await sourceAfter(), target.url);
    expect([code, stderr]).toEqual([
      1,
      expect.stringContaining('not empty: it has the table notes'),
    ]);
    expect(await tablesOf(target)).toHaveLength(1);
  });

  it.each([
    ['an earlier version', `delete from migrations where name = 'drafts'`, 'earlier version'],
    ['a later version', `insert into migrations values ('future', '')`, 'later version'],
    ['a table that the schema lacks', undefined, 'table zebra'],
  ])('refuses a source with %s, and leaves the target empty', async (_what, statement, cause) => {
    const source = statement ? await sourceAfter(statement) : await withExtraTable();
    const target = await postgres.create();
    expect(await copy(source, target.url)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(cause),
    });
    expect(await tablesOf(target)).toEqual([]);
  });

  async function withExtraTable() {
    const source = await sourceAfter();
    const program = `new (require('libsql'))(process.argv[1]).exec('create table zebra (stripes text)')`;
    const child = spawn(process.execPath, ['-e', program, source.url.replace('sqlite:', '')]);
    expect(await once(child, 'exit')).toEqual([0, null]);
    return source;
  }

  it('leaves nothing when it is killed, and can be run again', async () => {
    const [source, target] = [await sourceAfter(), await postgres.create()];
    const env = { DATABASE_URL: source.url };
    // It dies at the report of its first rows. A signal from here could come after its commit.
    const die = `data:text/javascript,console.error = (line) =>
      line.startsWith('Copying') && process.kill(process.pid, 'SIGKILL')`;
    const child = spawn(process.execPath, ['--import', die, MAIN, 'copy', `--to=${target.url}`], {
      cwd: suite.cms.folder,
      env,
    });
    expect(await once(child, 'exit')).toEqual([null, 'SIGKILL']);
    expect(await tablesOf(target)).toEqual([]);
    await eventually(async () => expect(await copy(source, target.url)).toMatchObject({ code: 0 }));
  });

  it.each([
    [['copy'], 2],
    [['copy', 'postgres://me:hunter2@127.0.0.1/db'], 2],
    [['copy', '--to', 'mysql://me:hunter2@127.0.0.1/db'], 1],
  ])('says what it takes when given %j, and repeats no password', async (args, status) => {
    const env = { DATABASE_URL: suite.database.url };
    const { code, stderr } = await onceward(args, { cwd: suite.cms.folder, env });
    expect([code, stderr]).toEqual([status, expect.stringContaining('postgres://user')]);
    expect(stderr).not.toContain('hunter2');
  });
});

/** A value as both databases would spell it. */
function textOf(value: any): string {
  if (value instanceof Date || value?.getTime) return String(value.getTime());
  if (value?.byteLength !== undefined) return Buffer.from(value).toString('hex');
  if (typeof value === 'string' && /^[[{]/.test(value) && value.length < 1e5) {
    try {
      return textOf(JSON.parse(value));
    } catch {
      return value;
    }
  }
  if (typeof value !== 'object' || value === null) return String(value);
  return JSON.stringify(
    Object.entries(value)
      .map(([name, each]) => [name, textOf(each)])
      .sort(),
  );
}
