import { fork } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { Database } from '../../src/cms/platform/database/database.js';
import { openEngine } from '../../src/cms/platform/database/engines/open-engine.js';
import { parseDatabaseUrl } from '../../src/cms/platform/database/engines/open-engine.js';
import { migrate } from '../../src/cms/platform/database/migrate.js';
import { MIGRATIONS } from '../../src/cms/platform/database/migrations/index.js';
import { PgLedger } from '../../src/idempotency/pg/index.js';
import { SqlOutboxTable } from '../../src/idempotency/ledger/sql/sql-outbox-table.js';
import { POSTGRES, type ReceiptLedger } from '../../src/idempotency/index.js';
import { describeOutboxContract } from '../../src/idempotency/testing/index.js';
import { OutboxProbe } from '../../src/idempotency/testing/outbox-probe.js';
import { endWithThisProcess } from '../support/child-process.js';
import { PgBouncer } from '../support/pgbouncer.js';
import { queryPostgres } from '../support/postgres-server.js';
import { redirectEnv } from '../support/redirect.js';
import { DatabaseHost } from '../support/test-database.js';
import { eventually, Gate } from '../support/waiting.js';
import { handlerOf, startApplication } from './application.js';

const POISONED = fileURLToPath(new URL('poisoned.mjs', import.meta.url));

let postgres: DatabaseHost;
let sqlite: DatabaseHost;
let bouncer: PgBouncer;
const opened: { close(): Promise<void> }[] = [];

beforeAll(async () => {
  [postgres, sqlite] = [await DatabaseHost.start('postgres'), await DatabaseHost.start('sqlite')];
  bouncer = await PgBouncer.start(postgres.postgres!);
});
afterAll(async () => {
  for (const resource of opened) await resource.close();
  await bouncer.stop();
  await Promise.all([postgres.stop(), sqlite.stop()]);
});

function pgLedger(connectionString: string, options = {}) {
  const ledger = new PgLedger({ connectionString }, options);
  opened.push(ledger);
  return ledger;
}

async function cmsLedger(url: string) {
  const database = new Database(await openEngine(parseDatabaseUrl(url)!, 5));
  opened.push(database);
  await migrate(database, MIGRATIONS);
  return database.ledger;
}

const newUrl = async (host = postgres) => (await host.create()).url;

describe.each<[string, () => Promise<ReceiptLedger>]>([
  ['PgLedger', async () => pgLedger(await newUrl())],
  ['PgLedger behind PgBouncer', async () => pgLedger(bouncer.urlOf(await newUrl()))],
  ['the CMS on PostgreSQL', async () => cmsLedger(await newUrl())],
  ['the CMS behind PgBouncer', async () => cmsLedger(bouncer.urlOf(await newUrl()))],
  ['the CMS on SQLite', async () => cmsLedger(await newUrl(sqlite))],
])('%s', (name, open) => {
  let ledger: ReceiptLedger;
  beforeAll(async () => void (ledger = await open()));

  describeOutboxContract(name, { createLedger: () => ledger, describe, it });

  it('keeps no message of a savepoint that rolled back, and its group goes on', async () => {
    const probe = new OutboxProbe(ledger);
    const { group } = probe;
    await ledger.transaction(async () => {
      await ledger
        .savepoint(() => probe.add('undone', { group }).then(() => Promise.reject(new Error())))
        .catch(() => undefined);
      await ledger.savepoint(() => probe.add('in a savepoint', { group }));
      await probe.add('last', { group, at: new Date(0) });
      await probe.add('far off', { at: new Date(8.64e15) });
    });
    expect(await probe.line(2)).toEqual(['in a savepoint', 'last']);
    expect(await probe.counts()).toEqual([0, 1, 0]);
  });

  it('relays after the commit and outside any transaction, and a shutdown waits', async () => {
    const gate = new Gate();
    const seen: unknown[] = [];
    const handler = handlerOf('mail', async ({ payload }) => {
      await gate.pass();
      seen.push([payload, ledger.transactionEnd(), (await outbox.count('mail')).pending]);
    });
    const { app, outbox } = await startApplication({ receipts: ledger }, [handler]);
    await ledger.transaction(() => outbox.add('mail', 'receipt'));
    await gate.reached;
    const closed = app.close();
    setTimeout(gate.open, 100);
    await closed;
    expect(seen).toEqual([['receipt', undefined, 1]]);
    const again = await startApplication({ receipts: ledger });
    expect(await again.outbox.count('mail')).toMatchObject({ pending: 0 });
    await again.app.close();
  });
});

describe('on PostgreSQL', () => {
  const TABLE = 'onceward_ledger.outbox';

  it('an open transaction holds up neither a writer nor the relay of its group', async () => {
    const probe = new OutboxProbe(pgLedger(await newUrl()));
    const gate = new Gate();
    const slow = probe.ledger.transaction(async () => {
      await probe.add('slow', { group: probe.group });
      await (probe.ledger as PgLedger).pool.query('select');
      await gate.pass();
    });
    await gate.reached;
    await probe.add('quick', { group: probe.group });
    expect(await probe.line(1)).toEqual(['quick']);
    gate.open();
    await slow;
    expect(await probe.line(1)).toEqual(['slow']);
  });

  it.each(['repeatable read', 'serializable'])(
    'a writer with an old snapshot strands nothing, at %s',
    async (isolation) => {
      const probe = new OutboxProbe(pgLedger(await newUrl(), { isolation }));
      const { group, ledger } = probe;
      const commitAfter = async (meanwhile: () => Promise<unknown>) => {
        const gate = new Gate();
        const commit = ledger.transaction(() =>
          probe
            .add('late', { group })
            .then(() => (ledger as PgLedger).pool.query('select'))
            .then(() => gate.pass()),
        );
        await gate.reached;
        await meanwhile();
        gate.open();
        return commit;
      };
      await probe.add('first', { group });
      await commitAfter(() => probe.line(1));
      const refusal = await commitAfter(() => probe.add('quick', { group })).catch(
        (error) => error,
      );
      expect(ledger.isLockTimeout(refusal)).toBe(true);
      expect(await probe.line(2)).toEqual(['late', 'quick']);
    },
  );

  it('a group goes on after its first message is deleted by hand, and leaves no row', async () => {
    const url = await newUrl();
    const probe = new OutboxProbe(pgLedger(url));
    for (const body of ['a', 'b', 'c']) await probe.add(body, { group: probe.group });
    await queryPostgres(url, `delete from ${TABLE} where body = 'a'`);
    expect(await probe.line(2)).toEqual(['b', 'c']);
    expect(await queryPostgres(url, `select from ${TABLE}_groups`)).toEqual([]);
  });

  /** One commit of 20,000 messages, whose group is an expression of their number `n`. */
  async function commitMany(group: string) {
    const url = await newUrl();
    await queryPostgres(url, PgLedger.sql());
    await queryPostgres(
      url,
      `insert into ${TABLE} (id, topic, group_name, body, not_before, added_by)
       select gen_random_uuid(), 't', ${group}, '', now(), pg_current_xact_id()
       from generate_series(1, 20000) n`,
    );
    return url;
  }

  it('one commit can write to 20,000 groups', async () => {
    const due = await queryPostgres(await commitMany('n'), `select count(due_at) from ${TABLE}`);
    expect(due).toEqual([{ count: '20000' }]);
  });

  /** What PostgreSQL did for the statement that `act` sends. */
  async function planOf(url: string, act: (table: SqlOutboxTable) => Promise<unknown>) {
    let plan: any;
    const query = async (statement: any) => {
      const { sql, parameters } = statement.compile(POSTGRES);
      const explain = `explain (analyze, buffers, format json) ${sql}`;
      plan = (await queryPostgres(url, explain, parameters))[0]['QUERY PLAN'][0].Plan;
      return { rows: [] };
    };
    await act(new SqlOutboxTable({ dialect: POSTGRES, query } as any, TABLE));
    const pages = plan['Shared Hit Blocks'] + plan['Shared Read Blocks'];
    return { rows: plan['Actual Rows'], pages };
  }

  it('a lease reads none of the pages that a long line fills', async () => {
    const { rows, pages } = await planOf(await commitMany("'one line'"), (table) =>
      table.lease(new Map([['t', 10]]), crypto.randomUUID(), 1000, 1e6),
    );
    expect(rows).toBe(1);
    expect(pages).toBeLessThan(100);
  });

  it('the search for a suspect reads none of a backlog', async () => {
    const { pages } = await planOf(await commitMany('n'), (table) =>
      table.leaseSuspect(['t'], crypto.randomUUID(), 1000),
    );
    expect(pages).toBeLessThan(10);
  });

  it.each(['message', 'workflow'])(
    'a %s that kills its process takes none of the nine that were leased with it',
    async (kind) => {
      const url = await newUrl();
      await queryPostgres(url, `${PgLedger.sql()}; create table done (n int)`);
      const signals = [];
      for (let role = 'first'; signals.at(-1) !== null && signals.length < 10; role = 'later') {
        const child = fork(POISONED, [url, kind, role], { env: redirectEnv() });
        endWithThisProcess(child);
        signals.push((await once(child, 'exit'))[1]);
      }
      expect(signals).toEqual([...Array(4).fill('SIGKILL'), null]);
      const done = await queryPostgres(url, 'select distinct n from done order by n');
      expect(done.map(({ n }) => n)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9]);
      const left = `select error, true as dead from ${TABLE}_dead union all select error, false from ${TABLE}`;
      expect(await queryPostgres(url, left)).toEqual([
        { error: expect.stringContaining('processes died'), dead: kind === 'message' },
      ]);
    },
    120_000,
  );

  it('three relays handle each message once, and each group in order', async () => {
    const url = await newUrl();
    const seen = new Map<string, number[]>([0, 1, 2, 3, 4].map((n) => [`group ${n}`, []]));
    const handler = handlerOf('t', ({ group, payload }) => seen.get(group!)!.push(payload));
    const replicas = await Promise.all(
      [1, 2, 3].map(() => startApplication({ receipts: pgLedger(url) }, [handler])),
    );
    const numbers = Array.from({ length: 30 }, (_, n) => n);
    await Promise.all(
      [...seen.keys()].map(async (group) => {
        for (const n of numbers) await replicas[n % 3]!.outbox.add('t', n, { group });
      }),
    );
    await eventually(async () => expect((await replicas[0]!.outbox.count()).pending).toBe(0));
    await Promise.all(replicas.map(({ app }) => app.close()));
    expect([...seen.values()]).toEqual(Array(seen.size).fill(numbers));
  });
});
