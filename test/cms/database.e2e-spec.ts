import { setImmediate as nextTurn } from 'node:timers/promises';
import { afterAll, beforeAll, beforeEach, describe, expect, it, jest } from '@jest/globals';
import { Logger } from '@nestjs/common';
import { sql } from 'kysely';
import { Database } from '../../src/cms/platform/database/database.js';
import {
  openEngine,
  parseDatabaseUrl,
} from '../../src/cms/platform/database/engines/open-engine.js';
import { TimeSlice } from '../../src/cms/platform/database/engines/time-slice.js';
import { migrate } from '../../src/cms/platform/database/migrate.js';
import { MIGRATIONS } from '../../src/cms/platform/database/migrations/index.js';
import { ReadCache } from '../../src/cms/platform/database/read-cache.js';
import { describeLedgerContract } from '../../src/idempotency/testing/index.js';
import { LedgerProbe } from '../../src/idempotency/testing/ledger-probe.js';
import { DatabaseHost, ENGINES_AND_POOLER, type TestDatabase } from '../support/test-database.js';
import { Gate } from '../support/waiting.js';

const POOL_SIZE = 4;
const open = async (url: string) =>
  new Database(await openEngine(parseDatabaseUrl(url)!, POOL_SIZE));
const fail = () => Promise.reject(new Error('changed my mind'));

const notes = {
  name: 'notes',
  async up({ db }) {
    await sql`create table notes (text text primary key, parent text references notes (text))`.execute(
      db,
    );
  },
};

describe.each(ENGINES_AND_POOLER)('the database on %s', (engine) => {
  let host: DatabaseHost;
  let outside: TestDatabase;
  let database: Database;

  const run = async (query) => (await query.execute(database.query)).rows;
  const write = (text: string, parent: string | null = null) =>
    run(sql`insert into notes values (${text}, ${parent})`);
  const read = async () =>
    (await run(sql`select text from notes order by text`)).map((row) => row.text);

  beforeAll(async () => {
    host = await DatabaseHost.start(engine);
    outside = await host.create();
    database = await open(outside.url);
    await migrate(database, [...MIGRATIONS, notes]);
  }, 300_000);
  beforeEach(() => run(sql`delete from notes`));
  afterAll(async () => {
    await database.close();
    await host.stop();
  });

  describeLedgerContract('DatabaseLedger', {
    createLedger: () => database.ledger,
    describe,
    it,
  });

  it('shows a transaction its own rows, and nobody else until it commits', async () => {
    await database.transaction(async () => {
      await write('a');
      expect(await read()).toEqual(['a']);
      expect(await database.detached(read)).toEqual([]);
    });
    expect(await read()).toEqual(['a']);
  });

  describe('a deferred write', () => {
    const defer = (text: string, parent: string | null = null) =>
      database.defer(sql`insert into notes values (${text}, ${parent})`.compile(database.query));

    it('keeps its place among the others, is seen by later reads, and commits', async () => {
      await database.transaction(async () => {
        defer('a');
        await write('b', 'a');
        await database.transaction(async () => defer('c', 'b'));
        await database.transaction(() => write('d', 'c'));
        defer('e', 'd');
        expect(await read()).toEqual(['a', 'b', 'c', 'd', 'e']);
        defer('f', 'e');
      });
      expect(await read()).toEqual(['a', 'b', 'c', 'd', 'e', 'f']);
    });

    it('is undone with its part, sent or not, and spares what came before', async () => {
      await database.transaction(async () => {
        defer('kept');
        for (const last of [fail, () => read().then(fail)]) {
          const part = database.transaction(() => (defer('undone'), last()));
          await expect(part).rejects.toThrow('changed my mind');
        }
      });
      expect(await read()).toEqual(['kept']);
    });

    it('fails the commit, leaves nothing, and can be sent again', async () => {
      const called = jest.fn<() => void>();
      const attempt = (parent: string) =>
        database.transaction(async () => {
          defer('a');
          database.defer(sql`delete from notes where text = ${'none'}`.compile(database.query));
          defer('b', parent);
          database.afterCommit(called);
        });
      for (let n = 0; n <= POOL_SIZE; n++) {
        await expect(attempt('nobody')).rejects.toMatchObject({ fault: 'foreign_key' });
      }
      expect([await read(), called.mock.calls]).toEqual([[], []]);
      await attempt('a');
      expect(await read()).toEqual(['a', 'b']);
    });
  });

  it('resolves only once its callbacks have', async () => {
    let called = false;
    await database.transaction(async () =>
      database.afterCommit(() => nextTurn().then(() => void (called = true))),
    );
    expect(called).toBe(true);
  });

  it('holds nothing before its first write', async () => {
    const gate = new Gate();
    const waiting = Array.from({ length: POOL_SIZE * 3 }, (_, n) =>
      database.transaction(async () => {
        await read();
        await gate.pass();
        await write(`late ${n}`);
      }),
    );
    await gate.reached;
    await write('early');
    gate.open();
    await Promise.all(waiting);
    expect(await read()).toHaveLength(POOL_SIZE * 3 + 1);
  });

  it.each([
    ['after other writes', ['before']],
    ['as the first write', []],
  ])('undoes only the inner transaction that fails %s', async (_when, earlier) => {
    await database.transaction(async () => {
      for (const text of earlier) await write(text);
      const twice = database.transaction(() => write('twin').then(() => write('twin')));
      await expect(twice).rejects.toMatchObject({ fault: 'unique' });
      await write('later');
    });
    expect(await read()).toEqual([...earlier, 'later']);
  });

  it('keeps inner transactions apart when they are started together', async () => {
    await database.transaction(async () => {
      await Promise.allSettled([
        database.transaction(() => write('a')),
        database.transaction(() => write('b').then(fail)),
        write('c'),
        database.transaction(() => database.transaction(() => write('d')).then(fail)),
        database.transaction(() => database.transaction(() => write('e'))),
      ]);
    });
    expect(await read()).toEqual(['a', 'c', 'e']);
  });

  it('undoes a finished inner transaction with the outer one, and drops its callbacks', async () => {
    const called: string[] = [];
    const inner = (text: string) =>
      database.transaction(async () => {
        await write(text);
        database.afterCommit(() => called.push(text));
      });

    await expect(database.transaction(() => inner('lost').then(fail))).rejects.toThrow('my mind');
    await database.transaction(() => inner('kept').then(() => expect(called).toEqual([])));
    expect([await read(), called]).toEqual([['kept'], ['kept']]);
  });

  it('does not commit after a failed query, even one that was caught', async () => {
    const swallowing = database.transaction(async () => {
      await write('a');
      await write('a').catch(() => undefined);
    });
    await expect(swallowing).rejects.toMatchObject({ cause: { fault: 'unique' } });
    expect(await read()).toEqual([]);
  });

  it.each([
    ['rollback', 'rejected', fail],
    ['commit', 'fulfilled', () => write('in time')],
    ['commit of nothing', 'fulfilled', async () => undefined],
  ])(
    'has a write that comes after the %s %s, and a detached one always kept',
    async (_end, status, finish) => {
      const gate = new Gate();
      let late!: Promise<PromiseSettledResult<unknown>[]>;
      const work = database.transaction(() => {
        late = gate
          .pass()
          .then(() =>
            Promise.allSettled([
              write('a'),
              database.transaction(() => write('b')),
              database.detached(() => write('meant')),
              read(),
            ]),
          );
        return finish();
      });
      await work.catch(() => undefined);
      const before = await read();
      gate.open();

      expect((await late).map(({ status }) => status)).toEqual([
        status,
        status,
        'fulfilled',
        'fulfilled',
      ]);
      expect(await read()).toEqual(
        [...before, 'meant', ...(status === 'fulfilled' ? ['a', 'b'] : [])].sort(),
      );
    },
  );

  it('logs a callback that throws after the commit, and still calls the next', async () => {
    const logged = jest.spyOn(Logger.prototype, 'error').mockImplementation(() => undefined);
    const [failure, next] = [new Error('too late'), jest.fn()];
    const work = database.transaction(async () => {
      await write('a');
      database.afterCommit(() => {
        throw failure;
      });
      database.afterCommit(next);
      return 'done';
    });

    expect([await work, await read()]).toEqual(['done', ['a']]);
    expect([next.mock.calls.length, logged.mock.calls]).toEqual([1, [[failure]]]);
    logged.mockRestore();
  });

  it.each([
    ['commits', async () => undefined, ['a']],
    ['rolls back', fail, []],
  ])('tells a savepoint when the outermost transaction %s', async (_end, finish, rows) => {
    const ledger = database.ledger;
    const gate = new Gate();
    let seenAtEnd: Promise<string[]> | undefined;
    const work = ledger.transaction(async () => {
      await ledger.savepoint(async () => {
        await write('a');
        void ledger.transactionEnd()!.then(() => (seenAtEnd = read()));
      });
      await gate.pass().then(finish);
    });
    await gate.reached;
    expect([seenAtEnd, ledger.transactionEnd()]).toEqual([undefined, undefined]);
    gate.open();
    await work.catch(() => undefined);
    expect(await seenAtEnd).toEqual(rows);
  });

  it('keeps receipts apart by any user id, an empty one too', async () => {
    const ledger = database.ledger;
    const probe = new LedgerProbe(ledger, 'tenant', 'other');
    const userIds = ['', ' ', 'u', 'u\u001fstep\n"é😀"', 'x'.repeat(1500)];
    for (const [n, userId] of userIds.entries()) await probe.commit({ userId, status: 200 + n });

    await ledger.delete({ tenantId: 'tenant', key: 'key', userId: ' ' });
    const found = await Promise.all(userIds.map((userId) => probe.statuses({ userId })));
    expect(found).toEqual([[200], [], [202], [203], [204]]);
    await ledger.delete({ tenantId: 'tenant', key: 'key', userId: '' });
    expect(await probe.statuses()).toEqual([202, 203, 204]);
  });

  it('gives its connection back when it is rolled back while still beginning', async () => {
    for (let round = 0; round <= POOL_SIZE; round++) {
      const work = database.transaction(async () => {
        void database.transaction(() => write('stray')).catch(() => undefined);
        await Promise.resolve();
        await fail();
      });
      await expect(work).rejects.toThrow('my mind');
    }
    await write('next');
    expect(await read()).toEqual(['next']);
  });

  it.each([
    ['a transaction', (work) => work(), []],
    ['a savepoint', (work) => database.transaction(() => write('kept').then(work)), ['kept']],
  ])('undoes a write that is under way when %s fails', async (_what, within, rows) => {
    // Makes SQLite wait for a turn before each statement. PostgreSQL precedes a slow one with another.
    const late = jest.spyOn(TimeSlice.prototype, 'exceeds').mockReturnValue(true);
    let stray: Promise<unknown> | undefined;
    const work = async () => {
      await write('first');
      const turn = nextTurn();
      stray = write('stray').catch(() => undefined);
      await turn;
      await fail();
    };
    const slow = engine !== 'sqlite';
    await within(() => expect(database.transaction(work, { slow })).rejects.toThrow('my mind'));
    await stray;
    late.mockRestore();
    expect(await read()).toEqual(rows);
  });

  it('classifies faults alike on both engines, and can run the same statement again', async () => {
    await expect(write('a', 'missing')).rejects.toMatchObject({ fault: 'foreign_key' });
    await expect(write('a\0b')).rejects.toMatchObject({ fault: 'unstorable_text' });
    const returning = (text) => run(sql`insert into notes (text) values (${text}) returning text`);
    await returning('a');
    await expect(returning('a')).rejects.toMatchObject({ fault: 'unique' });
    expect(await returning('b')).toEqual([{ text: 'b' }]);
    expect(await run(sql`select count(*) as total from notes`)).toEqual([{ total: 2 }]);
  });

  it('gives up on a lock that is held elsewhere, and meanwhile goes on reading', async () => {
    const release = await outside.blockWrites('notes');
    try {
      let settled = false;
      const blocked = write('a')
        .catch((error) => error)
        .finally(() => (settled = true));
      await nextTurn();
      expect([await read(), settled]).toEqual([[], false]);
      expect(await blocked).toMatchObject({ fault: 'lock_timeout' });
    } finally {
      await release();
    }
    await write('a');
  });

  it('lets one holder of a named lock in at a time', async () => {
    const append = () =>
      database.transaction(async () => {
        await database.lock('notes');
        await write(String((await read()).length));
      });
    await Promise.all([append(), append(), append(), append()]);
    expect(await read()).toEqual(['0', '1', '2', '3']);
  });

  it('never caches rows that are rolled back, and forgets on commit', async () => {
    const cache = new ReadCache<string[]>(database);
    const change = async () => {
      await write('a');
      cache.invalidate('all');
      expect(await cache.get('all', read)).toEqual(['a']);
      expect(await database.detached(() => cache.get('all', read))).toEqual([]);
    };

    await expect(database.transaction(() => change().then(fail))).rejects.toThrow('my mind');
    expect(await cache.get('all', read)).toEqual([]);
    await database.transaction(change);
    expect(await cache.get('all', read)).toEqual(['a']);
  });

  it('applies migrations all or none, and each once', async () => {
    const seed = { name: 'seed', up: () => write('seeded') };
    await expect(migrate(database, [notes, seed, { name: 'bad', up: fail }])).rejects.toThrow();
    expect(await read()).toEqual([]);
    await Promise.all([migrate(database, [notes, seed]), migrate(database, [notes, seed])]);
    expect(await read()).toEqual(['seeded']);
  });
});
