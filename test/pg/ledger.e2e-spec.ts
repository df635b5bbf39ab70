import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, beforeEach, describe, expect, it } from '@jest/globals';
import { Test } from '@nestjs/testing';
import pg from 'pg';
import { IdempotencyModule, IdempotencyService } from '../../src/idempotency/index.js';
import { PgLedger } from '../../src/idempotency/pg/index.js';
import { describeLedgerContract } from '../../src/idempotency/testing/index.js';
import { PgBouncer } from '../support/pgbouncer.js';
import { queryPostgres } from '../support/postgres-server.js';
import { eventually, Gate } from '../support/waiting.js';
import { inner, note, usePostgres } from './support.js';

const scene = usePostgres();
let bouncer: PgBouncer;

beforeAll(async () => {
  bouncer = await PgBouncer.start(scene.server);
});
afterAll(() => bouncer.stop());

const SELECTOR = { tenantId: 'tenant', key: 'key' };

async function boot(ledger: PgLedger, ...providers: any[]) {
  const imports = [IdempotencyModule.forRoot({ receipts: ledger, store: 'memory' })];
  const application = await Test.createTestingModule({ imports, providers }).compile();
  application.useLogger(false);
  return application.init();
}

describe("the boot's look at the application's clients", () => {
  const provide = (useValue: object) => ({ provide: Symbol(), useValue });

  it("stops if none is on the ledger's pool, though the ledger is a provider", async () => {
    for (const client of [new pg.Pool(), new pg.Client()]) {
      const ledger = scene.ledger();
      await expect(boot(ledger, provide(ledger), provide({ client }))).rejects.toThrow(
        /None of .* Use ledger\.pool .* another database/,
      );
    }
  });

  it("lets a second database pass, and the store's own pool, and a proxy that throws", async () => {
    const ledger = scene.ledger();
    const { createPool } = await ledger.storeDatabase();
    const { proxy, revoke } = Proxy.revocable({}, {});
    revoke();
    await (await boot(ledger, provide({ pool: createPool({ max: 1 }), proxy }))).close();
    await (await boot(ledger, provide(new pg.Pool()), provide({ pool: ledger.pool }))).close();
  });

  it('stops at a client in the shape of Prisma 8, unless it is for MongoDB', async () => {
    const ledger = scene.ledger();
    const prisma = (target: string) => provide({ orm: {}, stack: {}, contract: { target } });
    await (await boot(ledger, prisma('mongo'))).close();
    await expect(boot(ledger, prisma('postgres'), provide(ledger.pool))).rejects.toThrow(
      'Prisma 8',
    );
  });
});

describe.each(['directly', 'behind PgBouncer'])('%s', (way) => {
  const reach = (url: string) => (way === 'directly' ? url : bouncer.urlOf(url));
  let ledger: PgLedger;
  beforeEach(() => {
    ledger = scene.ledger({ connectionString: reach(scene.url), max: 4 }, { lockTimeoutMs: 1500 });
  });

  const addReceipt = (key: string) =>
    ledger.insert({
      ...{ tenantId: way, userId: '', key, method: 'POST', path: '/', fingerprint: '' },
      ...{ status: 201, payload: Buffer.alloc(0), createdAt: new Date(), expiresAt: new Date() },
    });

  it('leaves no prepared statement in the session', async () => {
    const { rows } = await ledger.transaction(async () => {
      await addReceipt('unprepared');
      return ledger.pool.query('select statement from pg_prepared_statements');
    });
    expect(rows).toEqual([]);
  });

  it('gives up on a lock in time, also where a commit needs no BEGIN', async () => {
    const gate = new Gate();
    const first = ledger.transaction(async () => {
      await addReceipt('contested');
      await note(ledger.pool, 'first');
      await gate.pass();
    });
    await gate.reached;
    const error = await ledger.transaction(() => addReceipt('contested')).catch((error) => error);
    gate.open();
    await first;
    expect(error.message).toMatch(/lock timeout/);
    expect(ledger.isLockTimeout(error)).toBe(true);
  });

  describeLedgerContract('PgLedger', {
    createLedger: () => ledger,
    probes: {
      write: (id) => note(ledger.pool, id),
      exists: async (id) =>
        (await ledger.pool.query('select from notes where text = $1', [id])).rowCount === 1,
    },
  });

  it('sets its time-outs in transactions, and only there', async () => {
    const sql = `select current_setting('lock_timeout') as lock,
      current_setting('idle_in_transaction_session_timeout') as idle`;
    const read = async () => (await ledger.pool.query(sql)).rows;
    expect(await ledger.transaction(read)).toEqual([{ lock: '1500ms', idle: '1min' }]);
    expect(await read()).toEqual([{ lock: '0', idle: '0' }]);
  });

  it('makes its tables when replicas start together, whatever the default isolation', async () => {
    const url = await scene.server.createDatabase();
    const name = new URL(url).pathname.slice(1);
    await queryPostgres(
      url,
      `alter database ${name} set default_transaction_isolation = serializable`,
    );
    await queryPostgres(url, 'create table receipts (theirs int)');
    const replicas = Array.from({ length: 6 }, () =>
      scene.ledger({ connectionString: reach(url) }),
    );
    expect((await Promise.all(replicas.map((one) => one.find(SELECTOR)))).flat()).toEqual([]);
    const inPublic = "select tablename from pg_tables where schemaname = 'public'";
    expect(await queryPostgres(url, inPublic)).toEqual([{ tablename: 'receipts' }]);
  });
});

describe('its tables', () => {
  it('can be made by hand, for a role that may create nothing', async () => {
    const url = await scene.server.createDatabase();
    await queryPostgres(url, 'create role application login');
    const connectionString = url.replace('onceward@', 'application@');
    const ledger = scene.ledger({ connectionString }, { schema: 'once' });
    await expect(ledger.find(SELECTOR)).rejects.toThrow(/may not create.*PgLedger\.sql\('once'\)/);

    await queryPostgres(url, PgLedger.sql('once') + PgLedger.sql('once'));
    await queryPostgres(
      url,
      `grant usage on schema once to application;
       grant select, insert, update, delete on all tables in schema once to application`,
    );
    expect(await ledger.find(SELECTOR)).toEqual([]);
  });

  it('stop the boot if they are missing and createTables is false', async () => {
    const ledger = scene.ledger({}, { schema: 'by_hand', createTables: false });
    await expect(boot(ledger)).rejects.toThrow(/by_hand lacks receipts-1.*createTables is false/);
  });

  it.each(['analyze', 'vacuum analyze', 'select'])(
    'are reached by their keys under plans that were made while they were empty (%s)',
    async (statistics) => {
      const url = await scene.server.createDatabase();
      await queryPostgres(url, PgLedger.sql());
      await queryPostgres(url, statistics);
      const ledger = scene.ledger({ connectionString: url, max: 2 });
      const times = { createdAt: new Date(), expiresAt: new Date(Date.now() + 600_000) };
      const answer = { status: 200, payload: Buffer.alloc(0), ...times };
      const useEachFunction = async (key: string) => {
        const id = { tenantId: 'one', userId: 'user', key };
        const [work, owner] = [randomUUID(), randomUUID()];
        await ledger.find(id);
        await ledger.insert({ ...id, method: 'POST', path: '/', fingerprint: '', ...answer });
        await ledger.expire({ ...id, stepPrefix: 'step' }, times.expiresAt);
        await ledger.work.add({ id: work, topic: 'topic', tenantId: 'one', body: '' }, owner, 1);
        await ledger.work.hold(work, owner);
        await ledger.work.remove(work, owner);
      };
      const rowsRead = async () => {
        const { rows } = await ledger.pool.query(`select sum(pg_stat_get_xact_tuples_returned(oid))
          from pg_class where relnamespace = 'onceward_ledger'::regnamespace`);
        return Number(rows[0].sum);
      };

      const read = await ledger.transaction(async () => {
        await rowsRead();
        // PostgreSQL keeps a plan from its sixth use on.
        for (let use = 0; use < 10; use++) await useEachFunction(`early ${use}`);
        await ledger.pool.query(`
          insert into onceward_ledger.receipts
          select 'one', n, 'user', '', '', '', 200, '', now(), '9999-01-01' from generate_series(1, 2000) n;
          insert into onceward_ledger.outbox (id, topic, not_before, body)
          select gen_random_uuid(), 'topic', now(), '' from generate_series(1, 2000)`);
        const before = await rowsRead();
        await useEachFunction('late');
        return (await rowsRead()) - before;
      });
      expect(read).toBeGreaterThan(0);
      expect(read).toBeLessThan(20);
    },
  );

  it('have no receipt for a text that PostgreSQL cannot hold', async () => {
    expect(await scene.ledger().find({ ...SELECTOR, key: 'a\0b' })).toEqual([]);
  });
});

describe('in an application', () => {
  const connections = (name: string) =>
    queryPostgres(scene.url, 'select from pg_stat_activity where application_name = $1', [name]);

  it('keeps its pool until the module has stopped, then closes all but a kept client', async () => {
    const ledger = scene.ledger({ application_name: 'closing', idleTimeoutMillis: 0 });
    const library = {
      onModuleDestroy: () => ledger.pool.end(),
      beforeApplicationShutdown: () => ledger.transaction(() => note(ledger.pool, 'last')),
    };
    const application = await boot(ledger, { provide: 'library', useValue: library });
    const kept = await ledger.pool.connect();
    await ledger.pool.query('select');
    await application.close();
    expect(await scene.notes()).toEqual(['last']);
    await eventually(async () => expect(await connections('closing')).toHaveLength(1));
    kept.release();
    await eventually(async () => expect(await connections('closing')).toHaveLength(0));
  });

  it('serves one application after another', async () => {
    const ledger = scene.ledger();
    for (const text of ['first', 'second']) {
      const application = await boot(ledger);
      await note(ledger.pool, text);
      expect(ledger.pool.idleCount).toBe(1);
      await application.close();
    }
    expect(await scene.notes()).toEqual(['first', 'second']);
  });

  it('makes its tables again for an application that boots after a reset', async () => {
    const ledger = scene.ledger({}, { schema: 'reset' });
    await (await boot(ledger)).close();
    await queryPostgres(scene.url, 'drop schema reset cascade');
    const application = await boot(ledger);
    expect(await ledger.find(SELECTOR)).toEqual([]);
    await application.close();
  });

  it("prepares every connection with the pool's connect event", async () => {
    const ledger = scene.ledger();
    ledger.pool.on('connect', (client) => void client.query("set timezone = 'Asia/Tokyo'"));
    const { rows } = await ledger.transaction(() => ledger.pool.query('show timezone'));
    expect(rows).toEqual([{ TimeZone: 'Asia/Tokyo' }]);
  });
});

describe('keyed work', () => {
  it('may catch an SQL error, and nest in a library transaction or beside others', async () => {
    const ledger = scene.ledger({ max: 2 });
    const application = await boot(ledger);
    const once = application.get(IdempotencyService);
    const run = (key: string, work: () => Promise<unknown>) =>
      once.run({ operation: 'note', key }, async () => void (await work()));
    const order = (id: number) =>
      run(`order ${id}`, async () => {
        const write = (name: string) => note(ledger.pool, `${id}${name}`);
        await write('a');
        await write('a').catch(() => undefined);
        await inner(ledger.pool, (client) => run(`${id}b`, () => note(client, `${id}b`)));
        await Promise.allSettled([
          run(`${id}c`, () => write('c').then(() => write('a'))),
          run(`${id}d`, () => write('d')),
        ]);
      });
    const ids = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];
    expect(await Promise.all(ids.map(order))).toMatchObject(ids.map(() => ({ replayed: false })));
    expect(await order(0)).toMatchObject({ replayed: true });
    expect(await scene.notes()).toEqual(ids.flatMap((id) => [`${id}a`, `${id}b`, `${id}d`]));
    await application.close();
  });
});

describe('a mistaken set-up', () => {
  it.each([
    [['postgres://localhost/shop'], /such as \{ connectionString \}/],
    [[new pg.Pool()], /makes its own pool/],
    [[{ schema: 'once' }], /schema in its second argument/],
    [[{}, { lockTimeout: 5 }], /no option lockTimeout\. It has: .*lockTimeoutMs/],
    [[{}, { lockTimeoutMs: '4s' }], /whole number of milliseconds/],
    [[{}, { schema: 'a"; drop' }], /schema must be/],
    [[{}, { isolation: 'snapshot' }], /one of: read committed/],
  ])('is named: %#', (args, message) => {
    expect(() => new PgLedger(...(args as []))).toThrow(message);
  });

  it("includes connection settings of TypeORM's own", () => {
    const { Pool } = scene.ledger({ max: 5 }).driver as typeof pg;
    expect(() => new Pool({ connectionString: scene.url, max: 5, ssl: undefined })).not.toThrow();
    expect(() => new Pool({ host: 'replica', max: 20 })).toThrow(/no effect: host, max\./);
  });
});
