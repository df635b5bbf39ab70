import { execFile } from 'node:child_process';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { promisify } from 'node:util';
import { afterAll, afterEach, beforeAll, beforeEach, expect, it, jest } from '@jest/globals';
import { sql } from 'kysely';
import { Database } from '../../src/cms/platform/database/database.js';
import {
  openEngine,
  parseDatabaseUrl,
} from '../../src/cms/platform/database/engines/open-engine.js';
import {
  CHECKPOINT_PAGES,
  SqliteConnection,
} from '../../src/cms/platform/database/engines/sqlite.connection.js';
import { SqliteThread } from '../../src/cms/platform/database/engines/sqlite.thread.js';
import { DatabaseHost, type TestDatabase } from '../support/test-database.js';
import { Gate } from '../support/waiting.js';

const SLOW = { slow: true };

let host: DatabaseHost;
let outside: TestDatabase;
let database: Database;

const pathOf = ({ url }: TestDatabase) => url.slice('sqlite:'.length);
const run = async (query) => (await query.execute(database.query)).rows;
const write = (value: unknown) => run(sql`insert into notes values (${value})`);
const read = async () => (await run(sql`select value from notes`)).map(({ value }) => value);
/** Only this thread's copy of the class is watched. */
const watchMainThread = () => jest.spyOn(SqliteConnection.prototype, 'query');

beforeAll(async () => void (host = await DatabaseHost.start('sqlite')));
beforeEach(async () => {
  outside = await host.create();
  database = new Database(await openEngine(parseDatabaseUrl(outside.url)!, 1));
  await run(sql`create table notes (value unique)`);
});
afterEach(async () => {
  jest.restoreAllMocks();
  await database.close();
});
afterAll(() => host.stop());

it('scans off the main thread, and gives the same rows there', async () => {
  for (const value of [Buffer.from([0, 255]), 'é😀', 1, 1.5, null]) await write(value);
  const rows = await read();
  const onMain = watchMainThread();

  expect(await database.scan(read)).toEqual(rows);
  const bytes = sql`select value from notes where value = ${rows[0]}`;
  expect(Buffer.isBuffer((await database.scan(() => run(bytes)))[0].value)).toBe(true);
  expect(onMain).not.toHaveBeenCalled();
});

it('keeps a transaction on the thread once a slow part has begun it', async () => {
  const onMain = watchMainThread();
  await database.transaction(async () => {
    await database.transaction(() => write('slow'), SLOW);
    const twin = database.transaction(() => write('slow'));
    await expect(twin).rejects.toMatchObject({ fault: 'unique', constraint: 'notes.value' });
    await write('receipt');
    expect(await outside.query('select * from notes')).toEqual([]);
  });

  expect(onMain).not.toHaveBeenCalled();
  await write('ordinary');
  expect(onMain).toHaveBeenCalledTimes(1);
  expect(await read()).toHaveLength(3);
});

it('enforces foreign keys on the thread too', async () => {
  await run(sql`create table links (target references notes (value))`);
  const dangling = database.transaction(() => run(sql`insert into links values ('x')`), SLOW);
  await expect(dangling).rejects.toMatchObject({ fault: 'foreign_key' });
});

it('commits nothing of a transaction whose thread is lost, and starts another', async () => {
  const begin = jest.spyOn(SqliteThread.prototype, 'begin');
  const work = database.transaction(async () => {
    await write('before');
    await (begin.mock.contexts[0] as any).worker.terminate();
    await write('after');
  }, SLOW);

  await expect(work).rejects.toMatchObject({ fault: 'unavailable' });
  await database.transaction(() => write('next'), SLOW);
  expect(await read()).toEqual(['next']);
});

it('leaves a long log to the thread for as long as a reader keeps it from being copied', async () => {
  const reader = new SqliteConnection(pathOf(outside), 0);
  for (const sql of ['begin', 'select * from notes']) reader.query({ sql, parameters: [] });
  await database.transaction(() => write(Buffer.alloc(CHECKPOINT_PAGES * 5000)), SLOW);
  const onMain = watchMainThread();

  await write('while it is held');
  reader.close();
  await write('copies it');
  expect(onMain).not.toHaveBeenCalled();
  await write('as usual');
  expect(onMain).toHaveBeenCalledTimes(1);
});

/** Makes each query on the main thread take 10 ms by the clock, and notes the turn that it ran in. */
async function turnsOf(work: () => Promise<unknown>) {
  await nextTurn();
  const turns: number[] = [];
  let turn = 0;
  const { query } = SqliteConnection.prototype;
  jest.spyOn(performance, 'now').mockImplementation(() => turns.length * 10);
  watchMainThread().mockImplementation(function (this: SqliteConnection, statement) {
    turns.push(turn);
    return query.call(this, statement);
  });
  let ticker = setImmediate(function tick() {
    turn++;
    ticker = setImmediate(tick);
  });
  await work().finally(() => clearImmediate(ticker));
  return turns;
}

it.each([
  ['reads', () => Promise.all(Array.from({ length: 12 }, read))],
  ['writes', () => Promise.all(Array.from({ length: 12 }, (_, n) => write(n)))],
  [
    "one transaction's writes",
    () => database.transaction(() => Promise.all(Array.from({ length: 12 }, (_, n) => write(n)))),
  ],
])('lets the event loop turn during a long run of %s', async (_what, work) => {
  const turns = await turnsOf(work);
  const busiest = Math.max(...turns.map((turn) => turns.filter((each) => each === turn).length));
  expect(turns).toHaveLength(12);
  expect(busiest).toBeLessThanOrEqual(4);
});

it.each([
  ['the main thread', {}],
  ['a thread', SLOW],
])('can be closed under an open transaction on %s', async (_where, options) => {
  const gates = [new Gate(), new Gate()];
  const [open, queued] = gates.map((gate) =>
    database.transaction(() => write('a').then(() => gate.pass()), options).catch((error) => error),
  );
  await gates[0]!.reached;
  await database.close();
  gates[0]!.open();

  const closed = { fault: 'unavailable' };
  expect([await open, await queued]).toMatchObject([closed, closed]);
  await expect(read()).rejects.toMatchObject(closed);
  await expect(database.scan(read)).rejects.toMatchObject(closed);
  expect(await outside.query(`insert into notes values ('a') returning *`)).toHaveLength(1);
});

it('rolls back after it was closed', async () => {
  const work = database.transaction(async () => {
    await write('a');
    await database.close();
    throw new Error('shutting down');
  });
  await expect(work).rejects.toThrow('shutting down');
  expect(await outside.query('select * from notes')).toEqual([]);
});

it('lets the process exit cleanly in the middle of a scan', async () => {
  const program = `
    const { SqliteThread } = await import('./dist/cms/platform/database/engines/sqlite.thread.js');
    const thread = new SqliteThread(process.argv[1]);
    const sql = 'with n(i) as (select 1 union all select i + 1 from n where i < ?) select max(i) from n';
    const [first] = [1, 1e6, 1e6, 1e6].map((rows) => thread.query({ sql, parameters: [rows] }));
    await first;
    setTimeout(() => process.exit(0), 20);`;
  const args = ['--input-type=module', '--eval', program, pathOf(outside)];
  expect(await promisify(execFile)(process.execPath, args)).toEqual({ stdout: '', stderr: '' });
});
