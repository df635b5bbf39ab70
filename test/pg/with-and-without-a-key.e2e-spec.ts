import { afterEach, describe, expect, it } from '@jest/globals';
import {
  Controller,
  ForbiddenException,
  GatewayTimeoutException,
  Post,
  UseInterceptors,
} from '@nestjs/common';
import { catchError, Subject, takeUntil, throwError, throwIfEmpty } from 'rxjs';
import { IdempotencyService, Idempotent, Outbox } from '../../src/idempotency/index.js';
import type { PgLedger } from '../../src/idempotency/pg/index.js';
import { Host } from '../module/host.js';
import { queryPostgres } from '../support/postgres-server.js';
import { TcpProxy } from '../support/tcp-proxy.js';
import { eventually, Gate } from '../support/waiting.js';
import { inner, note, UNDONE, usePostgres } from './support.js';

const scene = usePostgres();
const ignore = () => undefined;
let tests = 0;
afterEach(() => (tests++, Host.stopAll()));

async function start(config = {}, options = {}) {
  const ledger = scene.ledger(config, { schema: `keys_${tests}` });
  const timeIsUp = new Subject<void>();
  const timeout = {
    intercept: (_, next) =>
      next.handle().pipe(
        takeUntil(timeIsUp),
        throwIfEmpty(),
        catchError(() => throwError(() => new Error('too slow'))),
      ),
  };

  @Controller()
  class Routes {
    @Post('decorated')
    @Idempotent({ commitOn: [402] })
    decorated() {
      return host.handler({}, {});
    }

    @Post('timed')
    @UseInterceptors(timeout)
    timed() {
      return host.handler({}, {});
    }
  }
  const host = await Host.start({
    options: { store: 'memory', receipts: ledger, ...options },
    controllers: [Routes],
  });
  const [once, outbox] = [host.app.get(IdempotencyService), host.app.get(Outbox)];
  return { host, ledger, pool: ledger.pool, once, outbox, timeIsUp };
}

type Shop = Awaited<ReturnType<typeof start>> & { later: (work: () => Promise<unknown>) => void };

const valueOf = async (client, sql: string) => Object.values((await client.query(sql)).rows[0])[0];
const TENANT = "select coalesce(current_setting('app.tenant', true), '')";

/** Each route's code, with the status, the body and the rows that it gives either way. */
const PATTERNS: [string, (shop: Shop) => Promise<unknown>, number, unknown, string[]][] = [
  [
    'records a failed attempt, and refuses',
    ({ pool }) => note(pool, 'attempt').then(() => Promise.reject(new ForbiddenException())),
    403,
    expect.anything(),
    ['attempt'],
  ],
  [
    'writes after its response',
    async ({ pool, later }) => [later(() => note(pool, 'late'))],
    201,
    [null],
    ['late'],
  ],
  [
    'writes after its 500',
    async ({ pool, later }) => (
      later(() => note(pool, 'late')),
      Promise.reject(new Error('failed'))
    ),
    500,
    expect.anything(),
    ['late'],
  ],
  [
    'keeps a client for a transaction after its response',
    async ({ pool, later }) => {
      const client = await pool.connect();
      await client.query("set app.tenant = 'a'");
      later(async () => {
        await client.query(
          "begin; insert into notes values (current_setting('app.tenant')); commit",
        );
        client.release(true);
      });
      return [];
    },
    201,
    [],
    ['a'],
  ],
  [
    'begins with a serializable transaction',
    ({ pool }) =>
      inner(pool, async (client) => {
        await client.query('set transaction isolation level serializable');
        await note(client, 'a');
        return [await valueOf(client, 'show transaction_isolation')];
      }),
    201,
    ['serializable'],
    ['a'],
  ],
  [
    'reads its rows in parts',
    async ({ pool }) => {
      const query = { text: 'select generate_series(1, 3) as n', rows: 2 };
      return (await pool.query(query)).rows.map(({ n }) => n);
    },
    201,
    [1, 2, 3],
    [],
  ],
  [
    'sets a tenant on each of two clients',
    async ({ pool }) => {
      const [a, b] = [await pool.connect(), await pool.connect()];
      await a.query("SET app.tenant = 'a'");
      await b.query("select set_config('app.tenant', $1, false)", ['b']);
      const seen = [
        await valueOf(a, TENANT),
        await valueOf(b, TENANT),
        await valueOf(pool, TENANT),
      ];
      for (const client of [a, b]) client.release(true);
      return seen;
    },
    201,
    ['a', 'b', ''],
    [],
  ],
  [
    'takes a role for one inner transaction',
    async ({ pool }) => {
      const role = await inner(pool, (client) =>
        client
          .query('set local role pg_monitor')
          .then(() => valueOf(client, 'select current_user')),
      );
      await note(pool, 'a');
      return [role, await valueOf(pool, 'select current_user')];
    },
    201,
    ['pg_monitor', 'onceward'],
    ['a'],
  ],
  [
    'adds a message and a callback in a transaction that rolls back, and in one that commits',
    async ({ pool, outbox, once, later }) => {
      const called: string[] = [];
      for (const name of ['undone', 'kept']) {
        await inner(pool, async (client) => {
          await note(client, name);
          await outbox.add(name);
          once.afterCommit(() => called.push(name));
          if (name === 'undone') throw UNDONE;
        }).catch(ignore);
      }
      later(async () => {
        const counts = [await outbox.count('undone'), await outbox.count('kept')];
        await note(pool, `messages ${counts.map(({ pending }) => pending)}; called ${called}`);
        await pool.query(`delete from keys_${tests}.outbox`);
      });
      return [];
    },
    201,
    [],
    ['kept', 'messages 0,1; called kept'],
  ],
];

describe('an undecorated route', () => {
  it.each(PATTERNS)(
    'that %s does the same with and without a key',
    async (_, route, status, body, rows) => {
      const shop = await start();
      for (const key of [undefined, 'K']) {
        const answered = new Gate();
        const late: Promise<unknown>[] = [];
        shop.host.handler = () =>
          route({ ...shop, later: (work) => void late.push(answered.pass().then(work)) });
        const answer = await shop.host.send({ key });
        answered.open();
        await Promise.all(late);
        expect([key, answer.status, answer.json, await scene.notes()]).toEqual([
          key,
          status,
          body,
          rows,
        ]);
        expect(await valueOf(shop.pool, TENANT)).toBe('');
        await shop.pool.query('delete from notes');
      }
    },
  );

  it.each<[string, (ledger: PgLedger) => Promise<unknown>, RegExp]>([
    [
      "a session's advisory lock",
      ({ pool }) => pool.query('select pg_advisory_lock($1)', [1]),
      /pg_advisory_xact_lock/,
    ],
    [
      'an independent transaction inside one that fails',
      ({ pool }) =>
        inner(pool, async (client) => {
          await note(client, 'order');
          await inner(pool, (independent) => note(independent, 'audit'));
          throw new ForbiddenException();
        }),
      /ledger\.outside\(\)/,
    ],
    ['what no transaction allows', ({ pool }) => pool.query('vacuum notes'), /ledger\.outside\(\)/],
    [
      'a deferred constraint that fails',
      ({ pool }) =>
        pool.query(
          'create temp table t (n int unique initially deferred); insert into t values (1), (1)',
        ),
      /SET CONSTRAINTS ALL IMMEDIATE/,
    ],
  ])('is told the cure for %s', async (_, route, cure) => {
    const { host, ledger } = await start();
    host.handler = () => route(ledger);
    expect([(await host.send()).status, await scene.notes()]).toEqual([500, []]);
    expect(host.logs.join('\n')).toMatch(cure);
  });

  it('holds no connection before its first query', async () => {
    const [{ host, pool }, gate] = [await start({ max: 2 }), new Gate()];
    host.handler = (request) =>
      gate.pass().then(() => note(pool, request.headers['idempotency-key']).then(ignore));
    const answers = Promise.all(
      Array.from({ length: 20 }, (_, index) => host.send({ key: `${index}` })),
    );
    await eventually(() => expect([host.runs, pool.totalCount]).toEqual([20, 0]));
    gate.open();
    expect((await answers).map(({ status }) => status)).toEqual(Array(20).fill(201));
  });

  it('has its later writes refused once an interceptor has given up on it, whatever the status', async () => {
    const [{ host, pool, timeIsUp }, gate] = [await start(), new Gate()];
    let handling!: Promise<unknown>;
    host.handler = () =>
      (handling = note(pool, 'early')
        .then(() => gate.pass())
        .then(() => note(pool, 'late')));
    const answer = host.send({ path: '/timed' });
    await gate.reached;
    timeIsUp.next();
    expect((await answer).status).toBe(500);
    gate.open();
    await expect(handling).rejects.toThrow('rolled back');
    expect(await scene.notes()).toEqual([]);
  });

  it('has them refused too if it answers with a time-out of its own', async () => {
    const [{ host, pool }, gate] = [await start(), new Gate()];
    let slow!: Promise<unknown>;
    host.handler = () => (
      (slow = gate.pass().then(() => note(pool, 'late'))),
      Promise.reject(new GatewayTimeoutException())
    );
    expect((await host.send()).status).toBe(504);
    gate.open();
    await expect(slow).rejects.toThrow('rolled back');
  });
});

describe.each([undefined, 'K'])('a decorated route, with the key %s,', (key) => {
  it.each([
    [201, ['row'], [['row']]],
    [402, ['row'], [['row']]],
    [403, [], []],
    [500, [], []],
  ])('keeps after a %i the rows %j, and calls back after a commit', async (status, rows, seen) => {
    const { host, pool, once } = await start();
    const seenAfterCommit: unknown[] = [];
    host.handler = async () => {
      await note(pool, 'row');
      once.afterCommit(async () => seenAfterCommit.push(await scene.notes()));
      if (status >= 400) throw Object.assign(new ForbiddenException(), { status });
    };
    const answer = await host.send({ path: '/decorated', key });
    expect([answer.status, answer.replayed]).toEqual([status, key && 'false']);
    expect([await scene.notes(), seenAfterCommit]).toEqual([rows, seen]);
  });
});

describe('a ledger', () => {
  it('takes three round trips for a keyed insert', async () => {
    const proxy = await TcpProxy.start(scene.server.port);
    const connectionString = Object.assign(new URL(scene.url), { port: proxy.port }).href;
    const { host, pool } = await start({ connectionString });
    host.handler = (request) => note(pool, request.headers['idempotency-key']).then(ignore);
    const counts = [];
    for (const key of ['a', 'b', 'c', 'd']) {
      let count = 0;
      proxy.onRequest = () => count++;
      await host.send({ key });
      counts.push(count);
    }
    await host.stop();
    await proxy.stop();
    expect(Math.min(...counts)).toBe(3);
  });

  it.each([undefined, 'K'])(
    'drops a connection that has become read-only, with the key %s',
    async (key) => {
      const { host, pool } = await start();
      let isPrimary = false;
      pool.on(
        'connect',
        (client) => void (isPrimary || client.query('set default_transaction_read_only = on')),
      );
      host.handler = async () => {
        const client = await pool.connect();
        await note(client, 'row').finally(() => client.release());
      };
      expect((await host.send({ key })).status).toBe(500);
      isPrimary = true;
      await eventually(async () => expect((await host.send({ key })).status).toBe(201));
    },
  );

  it("refuses a message where it can't tell whose transaction is open", async () => {
    const { pool, outbox, ledger } = await start();
    await expect(inner(pool, () => outbox.add('mail'))).rejects.toThrow('ledger.transaction()');
    await inner(pool, () => ledger.outside(() => outbox.add('mail')));
    expect(await outbox.count('mail')).toMatchObject({ pending: 1 });
  });

  it("never queues queries on a library's client, which pg deprecates, and keeps their order", async () => {
    const { host, pool, outbox } = await start();
    let longestQueue = 0;
    host.handler = () =>
      inner(pool, async (client: any) => {
        const add = () => outbox.add('mail');
        const sent = Promise.all([add(), add(), add(), client.query('rollback')]);
        await Promise.resolve();
        longestQueue = client._queryQueue.length;
        await sent;
      });
    expect((await host.send({ key: undefined })).status).toBe(201);
    expect([longestQueue, (await outbox.count('mail')).pending]).toEqual([0, 0]);
  });

  it('stops the boot of a second application in its schema', async () => {
    await start({}, { keyspace: 'shop' });
    await start({}, { keyspace: 'shop' });
    await expect(start({}, { keyspace: 'billing' })).rejects.toThrow(/"shop".*"billing".*schema/);
    await queryPostgres(scene.url, `delete from keys_${tests}.application`);
    await start({}, { keyspace: 'billing' });
  });
});
