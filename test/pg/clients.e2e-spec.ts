import { once } from 'node:events';
import { describe, expect, it } from '@jest/globals';
import pg from 'pg';
import { queryPostgres } from '../support/postgres-server.js';
import { TcpProxy } from '../support/tcp-proxy.js';
import { eventually, Gate } from '../support/waiting.js';
import { inner, note, undone, usePostgres } from './support.js';

const scene = usePostgres();
const insert = (text: string) => `insert into notes values ('${text}')`;
const times = <T>(length: number, make: (index: number) => Promise<T>) =>
  Promise.all(Array.from({ length }, (_, index) => make(index)));

describe('callbacks', () => {
  it('stay in their transaction, in every form', async () => {
    const ledger = scene.ledger();
    const { pool } = ledger;
    const chain = (resolve: (count: unknown) => void) =>
      pool.query(insert('a'), () =>
        pool.connect((_error, client, release) =>
          client!.query('insert into notes values ($1)', ['b'], () => {
            const callback = () =>
              client!.query(new pg.Query(insert('d'))).on('end', () => {
                release();
                pool.query(`${insert('e')}; select * from notes`, (_, results: any) =>
                  resolve(results[1].rowCount),
                );
              });
            void client!.query({ text: insert('c'), callback } as pg.QueryConfig);
          }),
        ),
      );
    await undone(ledger, async () => expect(await new Promise(chain)).toBe(5));
    expect(await scene.notes()).toEqual([]);
  });

  it('get errors and notices', async () => {
    const ledger = scene.ledger();
    await ledger.transaction(async () => {
      const client = await ledger.pool.connect();
      expect(await new Promise((resolve) => client.query('nonsense', resolve))).toMatchObject({
        code: '42601',
      });
      expect(await once(client.query(new pg.Query('nonsense')), 'error')).toMatchObject([
        { code: '42601' },
      ]);
      const notice = once(client, 'notice');
      await client.query("do $$ begin raise notice 'hello'; end $$");
      expect(await notice).toMatchObject([{ message: 'hello' }]);
    });
  });

  it('do not inherit the transaction in which their connection was handed over or opened', async () => {
    const ledger = scene.ledger({ max: 1 });
    for (const replace of [false, true]) {
      const held = await ledger.pool.connect();
      const waiter = new Promise((resolve) =>
        ledger.pool.connect((_error, client, release) =>
          client!.query(insert(`${replace} 1`), () =>
            client!.query(insert(`${replace} 2`), (error) => resolve(error ?? release())),
          ),
        ),
      );
      await undone(ledger, async () => {
        held.release(replace);
        expect(await waiter).toBeUndefined();
      });
    }
    expect(await scene.notes()).toHaveLength(4);
  });

  it('may return a query that starts only when it is awaited', async () => {
    const ledger = scene.ledger();
    const lazy: PromiseLike<unknown> = {
      then: (resolve) => resolve!(ledger.transactionEnd() !== undefined) as any,
    };
    expect(await ledger.transaction(() => lazy)).toBe(true);
  });
});

describe('a client that is kept from before', () => {
  it('joins each transaction that uses it, and still listens', async () => {
    const ledger = scene.ledger();
    const kept = await ledger.pool.connect();
    await Promise.all([
      undone(ledger, () => kept.query('listen news').then(() => note(kept, 'undone'))),
      ledger.transaction(() => note(kept, 'a')),
      note(kept, 'b'),
    ]);
    expect(await scene.notes()).toEqual(['a', 'b']);
    const heard = once(kept, 'notification');
    await ledger.transaction(() => kept.query("notify news, 'hello'"));
    expect(await heard).toMatchObject([{ payload: 'hello' }]);
    kept.release();
  });

  it.each([
    ['begin', /transaction of its own/],
    ["set search_path = 'public'", /settings or locks of its own/],
  ])('is refused after its own %s', async (sql, message) => {
    const ledger = scene.ledger();
    const kept = await ledger.pool.connect();
    await kept.query(sql);
    await expect(ledger.transaction(() => note(kept, 'a'))).rejects.toThrow(message);
    kept.release(true);
  });
});

describe('a lent client', () => {
  it('works in no other request, keyed or not, even while its own is open', async () => {
    const ledger = scene.ledger();
    const gate = new Gate();
    let lent!: pg.PoolClient;
    const owner = ledger.transaction(async () => {
      lent = await ledger.pool.connect();
      await gate.pass();
    });
    await gate.reached;
    await expect(note(lent, 'a')).rejects.toThrow(/works only there/);
    await expect(ledger.transaction(() => note(lent, 'b'))).rejects.toThrow(/works only there/);
    gate.open();
    await owner;
    expect(await scene.notes()).toEqual([]);
  });

  it.each([
    ['commit', { status: 'fulfilled' }, ['a', 'b', 'c', 'on purpose']],
    ['rollback', { reason: { message: expect.stringMatching(/rolled back/) } }, ['on purpose']],
  ])('after the %s, fares as all late work does', async (end, outcome, notes) => {
    const ledger = scene.ledger({ max: 2 });
    const gate = new Gate();
    let late!: Promise<PromiseSettledResult<unknown>[]>;
    const work = async () => {
      const client = await ledger.pool.connect();
      late = gate
        .pass()
        .then(() =>
          Promise.allSettled([
            note(client, 'a').finally(() => client.release()),
            note(ledger.pool, 'b'),
            ledger.transaction(() => note(ledger.pool, 'c')),
            ledger.outside(() => note(ledger.pool, 'on purpose')),
          ]),
        );
    };
    await (end === 'commit' ? ledger.transaction(work) : undone(ledger, work));
    // The connection is another request's by then, which rolls back.
    await undone(ledger, () => note(ledger.pool, 'other').then(() => (gate.open(), late)));
    expect(await late).toMatchObject([outcome, outcome, outcome, { status: 'fulfilled' }]);
    expect(await scene.notes()).toEqual(notes);
    expect(ledger.pool.idleCount).toBe(ledger.pool.totalCount);
  });
});

describe('under load', () => {
  it.each([1, 3])('a pool of %i serves work that also needs a connection outside', async (max) => {
    const ledger = scene.ledger({ max });
    await times(30, (index) =>
      ledger.transaction(async () => {
        await Promise.all([
          note(ledger.pool, `a${index}`),
          inner(ledger.pool, (c) => note(c, `b${index}`)),
        ]);
        await ledger.outside(() => note(ledger.pool, `c${index}`));
      }),
    );
    expect(await scene.notes()).toHaveLength(90);
  });

  it('it does so beside a client that is never given back', async () => {
    const ledger = scene.ledger({ max: 3 });
    const listener = await ledger.pool.connect();
    await times(30, (i) =>
      ledger.transaction(() => ledger.outside(() => note(ledger.pool, `${i}`))),
    );
    expect(await scene.notes()).toHaveLength(30);
    listener.release();
  });

  it('it serves requests that each hold a client before their transaction', async () => {
    const ledger = scene.ledger({ max: 3 });
    await times(30, async (index) => {
      const client = await ledger.pool.connect();
      await ledger.transaction(() => note(client, `${index}`));
      client.release();
    });
    expect(await scene.notes()).toHaveLength(30);
  });

  it('as many transactions as the pool has connections run at once, and the next waits', async () => {
    const ledger = scene.ledger({ max: 3, connectionTimeoutMillis: 2000 });
    const gates = [new Gate(), new Gate(), new Gate()];
    const running = gates.map((gate) =>
      ledger.transaction(() => ledger.pool.query('select').then(() => gate.pass())),
    );
    await Promise.all(gates.map((gate) => gate.reached));
    expect(await ledger.find({ tenantId: 'tenant', key: 'key' })).toEqual([]);
    await expect(ledger.transaction(() => ledger.pool.query('select'))).rejects.toThrow(
      /No connection .* was free/,
    );
    for (const gate of gates) gate.open();
    await Promise.all(running);
  });
});

describe('a connection that dies', () => {
  it('fails the rest of the work, even if that swallows errors', async () => {
    const ledger = scene.ledger({ max: 1 });
    const work = async () => {
      await note(ledger.pool, 'a');
      await ledger.pool
        .query('select pg_terminate_backend(pg_backend_pid())')
        .catch(() => undefined);
      await expect(note(ledger.pool, 'b')).rejects.toThrow(/transaction was lost/);
    };
    await expect(ledger.transaction(work)).rejects.toThrow(/transaction was lost/);
    await ledger.transaction(() => note(ledger.pool, 'c'));
    expect(await scene.notes()).toEqual(['c']);
  });

  it('is what becomes of a transaction that stays idle', async () => {
    const ledger = scene.ledger({ application_name: 'idle' }, { idleTimeoutMs: 1000 });
    const open =
      "select from pg_stat_activity where application_name = 'idle' and xact_start is not null";
    const work = async () => {
      await note(ledger.pool, 'a');
      await eventually(async () => expect(await queryPostgres(scene.url, open)).toEqual([]));
    };
    await expect(ledger.transaction(work)).rejects.toThrow(/idle-in-transaction timeout/);
    expect(await scene.notes()).toEqual([]);
  });

  it('makes a commit reject if its answer is lost', async () => {
    const proxy = await TcpProxy.start(scene.server.port);
    const connectionString = Object.assign(new URL(scene.url), { port: proxy.port }).href;
    const ledger = scene.ledger({ connectionString });
    const committing = ledger.transaction(async () => {
      await note(ledger.pool, 'a');
      proxy.dropReplies = true;
    });
    await eventually(async () => expect(await scene.notes()).toEqual(['a']));
    await Promise.all([proxy.stop(), expect(committing).rejects.toThrow(/terminated|ECONNRESET/)]);
  });
});
