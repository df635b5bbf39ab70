import { afterAll, afterEach, beforeAll, describe, expect, it, jest } from '@jest/globals';
import { plain } from '../../src/cms/platform/database/engines/engine.js';
import { PostgresConnection } from '../../src/cms/platform/database/engines/postgres.connection.js';
import { PostgresEngine } from '../../src/cms/platform/database/engines/postgres.engine.js';
import { PgBouncer } from '../support/pgbouncer.js';
import { PostgresServer, queryPostgres } from '../support/postgres-server.js';
import { eventually } from '../support/waiting.js';

const USAGE = { tenant: 'tenant', slow: false };
const TIMEOUTS = `concat_ws(' ', current_setting('lock_timeout'), current_setting('statement_timeout'),
  current_setting('idle_in_transaction_session_timeout'))`;

let server: PostgresServer;
let pooler: PgBouncer;
let directUrl: string;
const engines: PostgresEngine[] = [];

function open(url: string, maxConnections = 1) {
  engines.push(new PostgresEngine(url, maxConnections));
  return engines.at(-1)!;
}

async function valueOf(engine: PostgresEngine, expression: string, parameters: unknown[] = []) {
  const { rows } = await engine.read({ sql: `select ${expression} as value`, parameters }, USAGE);
  return (rows[0] as any).value;
}

/** Outside a transaction, and inside one. */
async function bothValuesOf(engine: PostgresEngine, expression: string) {
  const session = await engine.begin(USAGE);
  const { rows } = await session.query(plain(`select ${expression} as value`));
  await session.commit();
  return [await valueOf(engine, expression), (rows[0] as any).value];
}

beforeAll(async () => {
  server = await PostgresServer.start();
  directUrl = await server.createDatabase();
  await queryPostgres(
    directUrl,
    `alter role onceward set default_transaction_isolation = serializable`,
  );
  pooler = await PgBouncer.start(server);
}, 300_000);
afterEach(() => Promise.all(engines.splice(0).map((engine) => engine.close())));
afterAll(async () => {
  await pooler.stop();
  await server.stop();
});

describe.each([
  ['directly', () => directUrl],
  ['through PgBouncer', () => pooler.urlOf(directUrl)],
])('the PostgreSQL engine, connected %s', (_how, url) => {
  const lookUp = (engine: PostgresEngine, sql: string, value: unknown, tenant = 'tenant') =>
    engine.lookUp({ sql, parameters: [value] }, { tenant, slow: false });

  it("sends a tenant's look-ups of one turn together, and gives each its own rows", async () => {
    const engine = open(url(), 5);
    const series = 'select n from generate_series(1, $1::int) n';
    const connect = jest.spyOn(PostgresConnection, 'from');
    // The second time, the statements are prepared.
    for (let time = 1; time <= 2; time++) {
      const [two, none, text, one, other]: any[] = await Promise.all([
        lookUp(engine, series, 2),
        lookUp(engine, series, 0),
        lookUp(engine, 'select $1::text as text', 'word'),
        lookUp(engine, series, 1),
        lookUp(engine, series, 1, 'other'),
      ]);
      expect([two.rows, one.rows, other.rows]).toEqual([
        [{ n: 1 }, { n: 2 }],
        [{ n: 1 }],
        [{ n: 1 }],
      ]);
      expect([none.rows, text.rows]).toEqual([[], [{ text: 'word' }]]);
      expect(connect).toHaveBeenCalledTimes(2 * time);
    }
    connect.mockRestore();
  });

  it('fails only the look-up that is at fault', async () => {
    const engine = open(url(), 5);
    const lookUps = [2, 0, 5].map((by) => lookUp(engine, 'select 10 / $1::int as n', by));
    expect(await Promise.allSettled(lookUps)).toMatchObject([
      { value: { rows: [{ n: 5 }] } },
      { reason: { message: 'division by zero' } },
      { value: { rows: [{ n: 2 }] } },
    ]);
  });

  it('fails a commit that the server turns into a rollback', async () => {
    const engine = open(url());
    const session = await engine.begin(USAGE);
    await expect(session.query(plain('select 1 / 0'))).rejects.toThrow('division by zero');
    await expect(session.commit()).rejects.toThrow('rolled back');
    expect(await valueOf(engine, '1')).toBe(1);
  });

  it('bounds how long it waits for locks, runs a statement, and holds locks while idle', async () => {
    expect(await bothValuesOf(open(url()), TIMEOUTS)).toEqual(['4s 4500ms 10s', '4s 4500ms 10s']);
  });

  it("takes time-outs from its URL, and leaves the URL's other parameters be", async () => {
    const engine = open(`${url()}?statement_timeout=2s&application_name=a%20b&lock_timeout=1min`);
    const session = await engine.begin(USAGE);
    const statement = plain(
      `select ${TIMEOUTS} as timeouts, current_setting('application_name') as name`,
    );
    const { rows } = await session.query(statement).finally(() => session.rollback());

    expect(rows).toEqual([{ timeouts: '1min 2s 10s', name: 'a b' }]);
    await expect(valueOf(engine, 'pg_sleep(4)')).rejects.toThrow('statement timeout');
  });

  it("reads committed rows, whatever the database's default", async () => {
    const levels = await bothValuesOf(open(url()), `current_setting('transaction_isolation')`);
    expect(levels).toEqual(['read committed', 'read committed']);
  });

  it('reports a deadlock and a serialization failure as worth another try', async () => {
    const engine = open(url(), 4);
    const sessions = [await engine.begin(USAGE), await engine.begin(USAGE)];
    const lock = (who: number, what: number) =>
      sessions[who]!.query(engine.lockStatement(`${what}`, 'exclusive'));
    await Promise.all([lock(0, 0), lock(1, 1)]);
    const faults = await Promise.all(
      [0, 1].map((who) =>
        lock(who, 1 - who)
          .then(
            () => undefined,
            (error) => error,
          )
          .finally(() => sessions[who]!.rollback()),
      ),
    );
    expect(faults.filter(Boolean)).toMatchObject([
      { fault: 'lock_timeout', message: 'deadlock detected' },
    ]);

    const failure = plain('do $$ begin raise serialization_failure; end $$');
    await expect(engine.write(failure, USAGE)).rejects.toMatchObject({ fault: 'lock_timeout' });
  });
});

it('prepares a statement once on a direct connection, and keeps a bounded number of them', async () => {
  const engine = open(directUrl);
  const prepared = () => valueOf(engine, '(select count(*) from pg_prepared_statements)');
  for (const n of [1, 2, 3]) await valueOf(engine, '$1::int', [n]);
  expect(await prepared()).toBe(1);

  for (let n = 0; n < 510; n++) await valueOf(engine, `$1::int + ${n}`, [1]);
  expect(await prepared()).toBeLessThanOrEqual(500);

  for (let n = 0; n < 20; n++) await valueOf(engine, `$1::int + ${n}${' '.repeat(2 ** 17)}`, [1]);
  expect(await prepared()).toBeLessThanOrEqual(8);
});

it('names a statement after its SQL, not after its place in a session', async () => {
  const nameOfFirst = async (expression: string) => {
    const engine = open(directUrl);
    await valueOf(engine, expression, [1]);
    return valueOf(engine, '(select name from pg_prepared_statements)');
  };
  expect(await nameOfFirst('$1::int')).not.toBe(await nameOfFirst('-$1::int'));
});

it('leaves nothing in a session that PgBouncer passes from client to client', async () => {
  const url = pooler.urlOf(await server.createDatabase());
  const [one, other] = [open(url), open(url)];
  const pid = await valueOf(one, 'pg_backend_pid()');
  for (const n of [1, 2]) {
    expect([await valueOf(one, '$1::int', [n]), await valueOf(other, '-$1::int', [n])]).toEqual([
      n,
      -n,
    ]);
  }

  const left = `select pg_backend_pid() as pid, ${TIMEOUTS} as timeouts,
    (select count(*)::int from pg_prepared_statements) as prepared`;
  expect(await queryPostgres(url, left)).toEqual([{ pid, timeouts: '0 0 0', prepared: 0 }]);
});

describe('a pool of seven', () => {
  const WAIT_FOR_GATE = plain("select pg_advisory_xact_lock_shared(hashtextextended('gate', 0))");
  const waiting = async () =>
    (await queryPostgres(directUrl, `select from pg_locks where not granted`)).length;

  /** Starts ten reads for each usage, which wait on the server until the result is called. */
  async function block(engine: PostgresEngine, usages: (typeof USAGE)[], expected: number) {
    const gatekeeper = open(directUrl);
    const gate = await gatekeeper.begin(USAGE);
    await gate.query(gatekeeper.lockStatement('gate', 'exclusive'));
    const reads = usages.flatMap((usage) =>
      Array.from({ length: 10 }, () => engine.read(WAIT_FOR_GATE, usage)),
    );
    await eventually(async () => expect(await waiting()).toBe(expected));
    return () => Promise.all([gate.commit(), ...reads]);
  }

  it('answers a probe while tenants hold all that they may', async () => {
    const engine = open(directUrl, 7);
    const release = await block(
      engine,
      [...'abc'].map((tenant) => ({ tenant, slow: false })),
      6,
    );
    expect((await engine.probe(plain('select 1 as up'))).rows).toEqual([{ up: 1 }]);
    expect(await waiting()).toBe(6);
    await release();
  });

  it("runs one of a tenant's scans at a time, beside its other reads and others' scans", async () => {
    const engine = open(directUrl, 7);
    const release = await block(engine, [{ ...USAGE, slow: true }], 1);
    await engine.read(plain('select 1'), USAGE);
    await engine.read(plain('select 1'), { tenant: 'other', slow: true });
    expect(await waiting()).toBe(1);
    await release();
  });
});
