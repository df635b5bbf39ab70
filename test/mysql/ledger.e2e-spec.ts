import { randomUUID } from 'node:crypto';
import { afterAll, afterEach, beforeAll, describe, expect, it } from '@jest/globals';
import mysql from 'mysql2/promise';
import { Outbox } from '../../src/idempotency/index.js';
import { MySqlLedger } from '../../src/idempotency/mysql/index.js';
import {
  describeLedgerContract,
  describeOutboxContract,
  describeStoreContract,
} from '../../src/idempotency/testing/index.js';
import { LedgerProbe } from '../../src/idempotency/testing/ledger-probe.js';
import { LAPSED, OutboxProbe } from '../../src/idempotency/testing/outbox-probe.js';
import { LONG_MS, StoreProbe } from '../../src/idempotency/testing/store-probe.js';
import { WorkProbe } from '../../src/idempotency/testing/work-cases.js';
import { Host } from '../module/host.js';
import { openDatabaseStore, times } from '../stores/support.js';
import { MySqlServer, queryMySql } from '../support/mysql-server.js';
import { TcpProxy } from '../support/tcp-proxy.js';
import { eventually, Gate } from '../support/waiting.js';

const UNDONE = new Error('undo the work');
const ignore = () => undefined;
const note = (on, text: string) => on.query('insert into notes values (?)', [text]);
const valueOf = async (on, sql: string) => Object.values((await on.query(sql))[0][0])[0];

/** A library's `transaction()`. */
async function inner(pool, work: (client) => Promise<unknown>, modes?: string) {
  const client = await pool.getConnection();
  try {
    if (modes) await client.query(`set transaction ${modes}`);
    await client.beginTransaction();
    const result = await work(client);
    await client.commit();
    return result;
  } catch (error) {
    await client.rollback();
    throw error;
  } finally {
    client.release();
  }
}

describe.each(['mariadb', 'mysql'] as const)('MySqlLedger on %s', (flavour) => {
  let server: MySqlServer;
  let uri: string;
  let ledger: MySqlLedger;
  let pool: MySqlLedger['pool'];
  const others: MySqlLedger[] = [];

  const query = (sql: string) => queryMySql(uri, sql);
  const notes = async () =>
    (await query('select text from notes order by text')).map(({ text }) => text);
  const another = (config = {}, options = {}) =>
    others[others.push(new MySqlLedger({ uri, ...config }, options)) - 1]!;
  const start = (receipts = ledger, providers: any[] = [], options = {}) =>
    Host.start({ options: { store: 'memory', receipts, ...options }, providers });
  const undone = (work: () => Promise<unknown>, on = ledger) =>
    expect(on.transaction(() => work().then(() => Promise.reject(UNDONE)))).rejects.toBe(UNDONE);

  /** Begins a transaction that stays open after `work`, and gives the way to commit it. */
  async function leftOpen(work: () => Promise<unknown>, on = ledger) {
    const gate = new Gate();
    const committed = on.transaction(() =>
      work()
        .then(() => on.pool.query('do 0'))
        .then(() => gate.pass()),
    );
    await Promise.race([gate.reached, committed]);
    return () => (gate.open(), committed);
  }

  beforeAll(async () => {
    server = await MySqlServer.start(flavour);
    uri = await server.createDatabase();
    await query(`create table notes (text varchar(100) primary key);
      create table locks (id int primary key); insert into locks values (1), (2)`);
    ledger = new MySqlLedger({ uri, connectionLimit: 4 }, { lockTimeoutMs: 1000 });
    pool = ledger.pool;
  }, 300_000);
  afterEach(async () => {
    await Host.stopAll();
    await Promise.all(others.splice(0).map((other) => other.close()));
    await query('delete from notes');
  });
  afterAll(() => ledger.close().then(() => server.stop()));

  describeLedgerContract(flavour, {
    createLedger: () => ledger,
    probes: {
      write: (id) => pool.execute('insert into notes values (?)', [id]),
      exists: async (id) =>
        (await valueOf(pool, `select count(*) from notes where text = '${id}'`)) === 1,
    },
  });
  describeOutboxContract(flavour, { createLedger: () => ledger });
  describeStoreContract(flavour, { createStore: () => openDatabaseStore(ledger as any) });

  describe('its own rows', () => {
    it("come back whole whatever the application's settings are", async () => {
      const config = {
        charset: 'latin1',
        rowsAsArray: true,
        nestTables: true,
        namedPlaceholders: true,
        flags: ['-FOUND_ROWS'],
      };
      const odd = another({ ...config, typeCast: () => 'cast' });
      odd.pool.on('connection', (connection: any) =>
        connection.query("set sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI'", ignore),
      );
      const [probe, work, key] = [
        new LedgerProbe(odd, randomUUID(), ''),
        new WorkProbe(odd),
        "\\' ? :a 😀",
      ];
      const found = await odd.transaction(() =>
        odd.insert(probe.receipt({ key })).then(() => probe.statuses({ key })),
      );
      expect([found, await probe.statuses({ key })]).toEqual([[201], [201]]);
      const { id, owner } = await work.begin(key);
      expect([await work.passes(() => work.work.hold(id, owner)), await work.listed()]).toEqual([
        true,
        [`${key} running 1`],
      ]);
    });

    it('are refused, and never cut, where a name is too long for the index', async () => {
      const lax = another();
      lax.pool.on('connection', (connection: any) => connection.query("set sql_mode = ''", ignore));
      const probe = new LedgerProbe(lax, randomUUID(), '');
      expect(await probe.commit({ key: '😀'.repeat(255), userId: 'u'.repeat(1535) })).toBe(true);
      await expect(probe.commit({ userId: 'u'.repeat(1600) })).rejects.toThrow(/constraint/i);
    });

    it("leave the application's last_insert_id() alone", async () => {
      await query('create table numbered (id int auto_increment primary key) auto_increment = 7');
      const probe = new OutboxProbe(ledger);
      const id = await ledger.transaction(async () => {
        await pool.query('insert into numbered values ()');
        await probe.add('message', { group: probe.group });
        return valueOf(pool, 'select last_insert_id()');
      });
      expect(id).toBe(7);
    });

    it('are purged from the store in batches', async () => {
      const store = await openDatabaseStore(another({}, { tablePrefix: 'purged_' }) as any);
      const probe = new StoreProbe(store);
      await times(6, (n) => probe.claim({ id: probe.key(`${n}`), lockTtlMs: n % 2 ? LONG_MS : 0 }));
      expect(await store.purge()).toBe(false);
      await store.close();
      expect(await query('select count(*) as n from purged_keys')).toEqual([{ n: 3 }]);
    });
  });

  describe.each(['read committed', 'repeatable read'] as const)(
    'an open transaction at %s',
    (isolation) => {
      it('holds up no writer or relay of its group, no lease and no purge', async () => {
        const on = another(
          {},
          { isolation, lockTimeoutMs: 1000, tablePrefix: `${isolation.slice(0, 4)}_` },
        );
        const [probe, work, receipts] = [
          new OutboxProbe(on),
          new WorkProbe(on),
          new LedgerProbe(on, randomUUID(), ''),
        ];
        const expired = { expiresAt: new Date(0) };
        const held = await work.begin('held', LAPSED);
        await work.begin('free', LAPSED);
        for (const key of ['replaced', 'purged']) await receipts.commit({ key, ...expired });
        const commit = await leftOpen(async () => {
          await probe.add('slow', { group: probe.group });
          await work.work.hold(held.id, held.owner);
          await on.insert(receipts.receipt({ key: 'replaced' }));
        }, on);
        await probe.add('quick', { group: probe.group });
        await probe.table.hasten([probe.group]);
        expect(await probe.line(1)).toEqual(['quick']);
        expect([(await work.leaseOne()).body, await on.purge(10)]).toEqual(['free', 1]);
        await commit();
        expect([await probe.line(1), await receipts.statuses({ key: 'replaced' })]).toEqual([
          ['slow'],
          [201],
        ]);
      });
    },
  );

  describe('a transaction', () => {
    it('ends whole at a deadlock, though the error is caught', async () => {
      const gates = [new Gate(), new Gate()];
      const lock = (id: number) => pool.query('select * from locks where id = ? for update', [id]);
      const cross = (own: number) =>
        ledger.transaction(async () => {
          await note(pool, `${own} before`);
          await lock(own + 1);
          gates[own]!.open();
          await gates[1 - own]!.pass();
          await lock(2 - own).catch(ignore);
          await note(pool, `${own} after`).catch(ignore);
        });
      const outcomes = await Promise.all(
        [0, 1].map((own) => cross(own).catch((error) => ledger.isLockTimeout(error))),
      );
      const winner = outcomes.indexOf(undefined);
      expect([outcomes[1 - winner], await notes()]).toEqual([
        true,
        [`${winner} after`, `${winner} before`],
      ]);
    });

    it('commits nothing once its connection has died, or has been idle for too long', async () => {
      const impatient = another({}, { idleTimeoutMs: 1000 });
      for (const end of [(id) => query(`kill ${id}`), ignore]) {
        const work = async () => {
          await note(impatient.pool, 'lost');
          const id = await valueOf(impatient.pool, 'select connection_id()');
          await end(id);
          await eventually(async () =>
            expect(
              await query(`select 1 from information_schema.processlist where id = ${id}`),
            ).toEqual([]),
          );
          await note(impatient.pool, 'later').catch(ignore);
        };
        await expect(impatient.transaction(work)).rejects.toThrow();
      }
      await impatient.transaction(() => note(impatient.pool, 'kept'));
      expect(await notes()).toEqual(['kept']);
    });

    it.each([
      ['truncate notes', /TRUNCATE NOTES can't join.*ledger\.outside\(\)/],
      ['set autocommit = 1', /ledger\.outside\(\)/],
      ["select get_lock('a', 1)", /FOR UPDATE/],
      ['select 1; commit', /query of its own/],
      ['begin', /ledger\.transaction\(\)/],
    ])('refuses %s, and commits nothing by it', async (sql, cure) => {
      await undone(() => note(pool, 'a').then(() => expect(pool.query(sql)).rejects.toThrow(cure)));
      expect(await notes()).toEqual([]);
    });

    it('joins a procedure, and names one that commits', async () => {
      await query(`create procedure add_note() insert into notes values ('called')`);
      await query('create procedure commits() commit');
      await undone(() => pool.query('call add_note()'));
      const work = () =>
        pool
          .query('call commits()')
          .catch(ignore)
          .then(() => note(pool, 'after').catch(ignore));
      await expect(ledger.transaction(work)).rejects.toThrow('A procedure has ended');
      expect(await notes()).toEqual([]);
    });

    it('is still one after a procedure has turned autocommit on', async () => {
      await query('create procedure autocommits() set autocommit = 1');
      const single = another({ connectionLimit: 1 });
      await expect(
        single.transaction(() => single.pool.query('call autocommits()')),
      ).rejects.toThrow('A procedure has ended');
      await undone(() => note(single.pool, 'undone'), single);
      expect(await notes()).toEqual([]);
    });

    it('is still one where the address asks for a reset at each release', async () => {
      const resetting = another({ uri: `${uri}?resetOnRelease=true`, connectionLimit: 1 });
      for (const text of ['first', 'second'])
        await undone(() => note(resetting.pool, text), resetting);
      expect(await notes()).toEqual([]);
    });

    it('knows that a stored function may have written', async () => {
      await query(
        `create function next_number() returns int deterministic begin insert into notes values ('n'); return 1; end`,
      );
      await start();
      const hasOnlyRead = (sql: string) =>
        ledger.transaction(() => pool.query(sql).then(() => ledger.unit!.releaseUnlessWritten()));
      expect([await hasOnlyRead('select 1'), await hasOnlyRead('select NEXT_NUMBER()')]).toEqual([
        true,
        false,
      ]);
    });

    it('reads under a lock what was committed after its first query', async () => {
      const count = await ledger.transaction(async () => {
        await pool.query('select * from notes');
        await query("insert into notes values ('meanwhile')");
        return inner(pool, (client) =>
          client
            .query('select * from locks for update')
            .then(() => valueOf(client, 'select count(*) from notes')),
        );
      });
      expect(count).toBe(1);
    });

    it('names the cure for an insert that counts on a gap lock, and has that lock when asked', async () => {
      const book = (modes?: string, meanwhile = async () => {}) =>
        ledger.transaction(() =>
          inner(
            pool,
            (client) =>
              client
                .query("select * from notes where text > 'a' for update")
                .then(meanwhile)
                .then(() => note(client, 'b')),
            modes,
          ),
        );
      await expect(book()).rejects.toThrow(/no gap lock.*'repeatable read'/);
      await book('isolation level repeatable read', () =>
        expect(
          query("set innodb_lock_wait_timeout = 1; insert into notes values ('c')"),
        ).rejects.toThrow('Lock wait timeout'),
      );
      expect(await notes()).toEqual(['b']);
    });

    it('honours an inner one that is read-only', async () => {
      const writing = ledger.transaction(() =>
        inner(pool, (client) => note(client, 'a'), 'read only'),
      );
      await expect(writing).rejects.toMatchObject({ errno: 1792 });
    });

    it("lets no client's SET reach another client or request", async () => {
      await ledger.transaction(async () => {
        const [a, b] = [await pool.getConnection(), await pool.getConnection()];
        await a.query("set @tenant = 'a'");
        await expect(b.query("set @tenant = 'b'")).rejects.toThrow('would reach another');
        await expect(b.query('select @tenant')).rejects.toThrow('would reach another');
        expect(await valueOf(a, "select @tenant = 'a'")).toBe(1);
        for (const client of [a, b]) client.release();
      });
      expect(await ledger.transaction(() => valueOf(pool, 'select @tenant'))).toBeNull();
    });

    it('is joined by callbacks, prepared statements, and a connection from before it', async () => {
      const kept = await pool.getConnection();
      const INSERT = 'insert into notes values (?)';
      const prepared = await kept.prepare(INSERT);
      await undone(async () => {
        await note(kept, 'kept');
        await prepared.execute(['prepared before']);
        const lent = await pool.getConnection();
        await (await lent.prepare(INSERT)).execute(['prepared within']);
        await lent.query(`insert into notes values (${lent.escape("it's")})`);
        await new Promise((done) =>
          pool.pool.query('select 1', () => pool.pool.query(INSERT, ['callback'], done)),
        );
        expect(await valueOf(pool, 'select count(*) from notes')).toBe(5);
      });
      await prepared.execute(['afterwards']);
      kept.release();
      expect(await notes()).toEqual(['afterwards']);
    });

    it('streams its own rows, and ends though a stream is left open', async () => {
      const MANY = "select repeat('x', 1000000) from locks a, locks b, locks c, locks d, locks e";
      await undone(async () => {
        await note(pool, 'streamed');
        expect(await pool.pool.query('select text from notes').stream().toArray()).toEqual([
          { text: 'streamed' },
        ]);
        await expect(pool.pool.query('select nonsense').stream().toArray()).rejects.toThrow(
          'nonsense',
        );
        pool.pool.query(MANY).stream({ highWaterMark: 1 }).on('error', ignore);
        await expect(pool.query('select 1')).rejects.toThrow('open cursor or stream');
      });
      expect(await notes()).toEqual([]);
    });

    it('gives a client that outlives it a connection of its own, with its settings', async () => {
      const client = await ledger.transaction(async () => {
        const lent = await pool.getConnection();
        await lent.query('set @text = ?', ['late']);
        return lent;
      });
      await client.query('insert into notes values (@text)');
      client.destroy();
      expect(await notes()).toEqual(['late']);
    });
  });

  describe('an application', () => {
    it.each([undefined, 'K'])(
      "keeps a message with its library's transaction, with the key %s",
      async (key) => {
        const [host, probe] = [await start(), new OutboxProbe(ledger)];
        const add = (body: string) => probe.add(body, { group: probe.group });
        host.handler = async () => {
          await inner(pool, () => add('undone').then(() => Promise.reject(UNDONE))).catch(ignore);
          await inner(pool, async (client) => {
            await client.query('savepoint a');
            await add('rolled back');
            await client.query('rollback to a');
            await Promise.all([add('first'), add('second')]);
          });
        };
        expect((await host.send({ key: key && randomUUID() })).status).toBe(201);
        expect([await probe.line(2), await probe.counts()]).toEqual([
          ['first', 'second'],
          [0, 0, 0],
        ]);
      },
    );

    it('adds no message to a transaction that a reset has ended', async () => {
      const resetting = another({ resetOnRelease: true, connectionLimit: 1 });
      const probe = new OutboxProbe(resetting);
      await resetting.outside(async () => {
        const forgetful = await resetting.pool.getConnection();
        await forgetful.beginTransaction();
        forgetful.release();
        await resetting.pool.query('select 1');
        await probe.add('later', { group: probe.group });
      });
      expect(await probe.line(1)).toEqual(['later']);
    });

    it('takes four round trips for a keyed insert', async () => {
      const proxy = await TcpProxy.start(server.port);
      const proxied = another({ port: proxy.port });
      const host = await start(proxied);
      host.handler = () => note(proxied.pool, randomUUID()).then(ignore);
      const counts = [];
      for (let tries = 0; tries < 4; tries++) {
        let count = 0;
        proxy.onRequest = () => count++;
        await host.send({ key: randomUUID() });
        counts.push(count);
      }
      await host.stop();
      await proxy.stop();
      expect(Math.min(...counts)).toBe(4);
    });

    it('runs a key once over two replicas with the database store, and serves the operations routes', async () => {
      const replica = () =>
        start(another({}, { tablePrefix: 'replicas_' }), [], { store: 'database' });
      const [one, two] = await Promise.all([replica(), replica()]);
      const gate = new Gate();
      one.handler = () =>
        one.app
          .get(Outbox)
          .add('mail')
          .then(() => gate.pass())
          .then(() => ({ id: 1 }));
      const first = one.send();
      await gate.reached;
      expect((await two.send()).error).toBe('in_progress');
      gate.open();
      await first;
      expect(await two.send()).toMatchObject({ json: { id: 1 }, replayed: 'true' });
      expect((await two.admin('')).json).toMatchObject({ total_count: 1, data: [{ key: 'K' }] });
      const routes = ['/K', '/ops/workflows', '/ops/messages?state=dead', '/ops/metrics'];
      expect(await Promise.all(routes.map(async (path) => (await two.admin(path)).status))).toEqual(
        [200, 200, 200, 200],
      );
    });

    it("stops the boot at a client with its own pool, another application's tables, or MyISAM", async () => {
      const own = mysql.createPool({ uri });
      const provide = (useValue: object) => ({ provide: Symbol(), useValue });
      await expect(start(another(), [provide({ own })])).rejects.toThrow(
        /None of .* MySQL .* Use ledger\.pool/,
      );
      await start(ledger, [provide(own), provide(pool)]);
      await expect(start(another(), [], { keyspace: 'billing' })).rejects.toThrow(
        /"billing".*tablePrefix/,
      );

      const elsewhere = { uri: await server.createDatabase() };
      await queryMySql(elsewhere.uri, 'create table visits (n int) engine = MyISAM');
      await expect(start(another(elsewhere))).rejects.toThrow(/visits \(MyISAM\).*InnoDB/);
      await start(another(elsewhere, { nonTransactionalTables: ['visits'] }));
    });

    it('can make its tables by hand', async () => {
      const byHand = () => another({}, { tablePrefix: 'hand_', createTables: false });
      await expect(start(byHand())).rejects.toThrow(/lack tables-1.*MySqlLedger\.sql\('hand_'\)/);
      await query(MySqlLedger.sql('hand_') + MySqlLedger.sql('hand_'));
      await start(byHand());
    });

    it('keeps its pool while the module runs, whoever ends it', async () => {
      await start();
      const id = await valueOf(pool, 'select connection_id()');
      await pool.end();
      expect(await valueOf(pool, 'select connection_id()')).toBe(id);
    });
  });
});

describe("MySqlLedger's set-up", () => {
  it.each([
    [['mysql://localhost/shop'], /such as \{ uri \}/],
    [[mysql.createPool({})], /makes its own pool/],
    [[{ tablePrefix: 'once_' }], /tablePrefix in its second argument/],
    [[{}, { tablePrefix: 'a`; drop' }], /tablePrefix must be/],
  ])('is named where it is mistaken: %#', (args, message) => {
    expect(() => new MySqlLedger(...(args as [object]))).toThrow(message);
  });

  it('must have the settings that TypeORM counts on', () => {
    const { createPool } = new MySqlLedger({ uri: 'mysql://db/shop', stringifyObjects: true })
      .driver as any;
    expect(() =>
      createPool({ host: 'db', database: 'shop', stringifyObjects: true }),
    ).not.toThrow();
    expect(() => createPool({ host: 'replica', bigNumberStrings: true })).toThrow(
      /host, bigNumberStrings: true\./,
    );
  });
});
