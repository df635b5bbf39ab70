import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import type pg from 'pg';
import type { PgLedger } from '../../src/idempotency/pg/index.js';
import { queryPostgres } from '../support/postgres-server.js';
import { Gate } from '../support/waiting.js';
import { inner, note, undone, UNDONE, usePostgres } from './support.js';

const scene = usePostgres();
const ignore = () => undefined;

describe('a failed statement', () => {
  it('spoils nothing else, as on a plain pool', async () => {
    const ledger = scene.ledger();
    await ledger.transaction(async () => {
      const outcomes = await Promise.allSettled(['a', 'a', 'b'].map((t) => note(ledger.pool, t)));
      expect(outcomes).toMatchObject([{}, { reason: { code: '23505' } }, { status: 'fulfilled' }]);
      await expect(ledger.pool.query('nonsense')).rejects.toMatchObject({ code: '42601' });
      await note(ledger.pool, 'c');
    });
    expect(await scene.notes()).toEqual(['a', 'b', 'c']);
  });

  it('spoils its inner transaction, whose COMMIT answers ROLLBACK', async () => {
    const ledger = scene.ledger();
    await ledger.transaction(async () => {
      const client = await ledger.pool.connect();
      await client.query('begin');
      await note(client, 'a');
      await note(client, 'a').catch(ignore);
      await expect(note(client, 'b')).rejects.toMatchObject({ code: '25P02' });
      expect((await client.query('commit')).command).toBe('ROLLBACK');
      await note(client, 'c');
    });
    expect(await scene.notes()).toEqual(['c']);
  });

  it('spares a query through the pool that comes before its ROLLBACK', async () => {
    const ledger = scene.ledger();
    await ledger.transaction(async () => {
      await inner(ledger.pool, async (client) => {
        await client.query('nonsense').catch(ignore);
        await note(ledger.pool, 'a');
      });
      await note(ledger.pool, 'b');
    });
    expect(await scene.notes()).toEqual(['a', 'b']);
  });

  it('fails the commit if it was deferred until then', async () => {
    const ledger = scene.ledger();
    await ledger.pool.query('create table late (n int unique deferrable initially deferred)');
    const work = () =>
      ledger.pool.query("insert into late values (1), (1); insert into notes values ('a')");
    await expect(ledger.transaction(work)).rejects.toMatchObject({ code: '23505' });
    expect(await scene.notes()).toEqual([]);
  });
});

describe("a library's own transaction", () => {
  it.each([
    ['BEGIN', 'COMMIT', 'ROLLBACK'],
    ['start transaction;', 'end work', 'abort'],
    ['/* app */ begin isolation level read committed, read write', 'commit -- done', 'rollback;'],
    ["BEGIN; SET LOCAL app.who = ';commit'", 'select 1; commit', 'select 1; rollback'],
  ])('is a savepoint when spelled %s', async (begin, commit, rollback) => {
    const ledger = scene.ledger();
    const work = async () => {
      const client = await ledger.pool.connect();
      const insert = (text: string) => `insert into notes values ('${text}')`;
      const script = [begin, insert('kept'), commit, begin, insert('undone'), rollback, commit];
      await Promise.all(script.map((text) => client.query({ text })));
    };
    await undone(ledger, work);
    expect(await scene.notes()).toEqual([]);
    await ledger.transaction(work);
    expect(await scene.notes()).toEqual(['kept']);
  });

  it('has savepoints of its own, and chains', async () => {
    const ledger = scene.ledger();
    await ledger.transaction(async () => {
      await note(ledger.pool, 'a');
      await inner(ledger.pool, async (client) => {
        await client.query('savepoint one');
        await note(client, 'a').catch(() => client.query('rollback to savepoint one'));
        await note(client, 'b');
        await client.query('commit and chain');
        await note(client, 'c');
        throw UNDONE;
      }).catch(ignore);
    });
    expect(await scene.notes()).toEqual(['a', 'b']);
  });

  it('can be read only, until it ends', async () => {
    const ledger = scene.ledger();
    await ledger.transaction(async () => {
      const readOnly = (sql: string) =>
        inner(ledger.pool, (client) => client.query(`set transaction read only; ${sql}`));
      await expect(readOnly('delete from notes')).rejects.toMatchObject({ code: '25006' });
      await readOnly('select');
      await note(ledger.pool, 'a');
    });
    expect(await scene.notes()).toEqual(['a']);
  });

  it.each([
    'begin isolation level serializable',
    'BEGIN; SET TRANSACTION ISOLATION LEVEL REPEATABLE READ',
  ])(
    'gives its level to the transaction that it begins, and later needs that level: %s',
    async (sql) => {
      const run = (first: string, ledger = scene.ledger()) =>
        ledger.transaction(async () => {
          if (first) await ledger.pool.query(first);
          const results: any = await ledger.pool.query(
            `${sql}; show transaction_isolation; commit`,
          );
          return results.at(-2).rows[0].transaction_isolation;
        });
      expect(sql.toLowerCase()).toContain(await run(''));
      await expect(run('select')).rejects.toThrow(
        /can't be .*which is read committed.*option isolation/,
      );
      expect(await run('select', scene.ledger({}, { isolation: 'serializable' }))).toBe(
        'serializable',
      );
    },
  );

  it.each([
    ['begin', /no client to go on with/],
    ['savepoint a', /needs a BEGIN/],
    ["prepare transaction 'a'", /can't join/],
    ['listen news', /can't join/],
  ])('is refused where it could not work: %s', async (sql, message) => {
    const ledger = scene.ledger();
    await ledger.transaction(async () => {
      await expect(ledger.pool.query(sql)).rejects.toThrow(message);
      await note(ledger.pool, 'a');
    });
    expect(await scene.notes()).toEqual(['a']);
  });

  it('is undone if its client is released, and fails the commit if it is left open', async () => {
    const ledger = scene.ledger({}, { idleTimeoutMs: 2000 });
    const leave = async () => {
      const client = await ledger.pool.connect();
      await client.query("begin; insert into notes values ('left')");
      return client;
    };
    await ledger.transaction(async () => (await leave()).release());
    await expect(ledger.transaction(leave)).rejects.toThrow(/End each inner transaction/);
    expect(await scene.notes()).toEqual([]);
  });
});

describe('concurrent parts of one transaction', () => {
  it('take turns, so that a slow rollback undoes only its own', async () => {
    const ledger = scene.ledger();
    const attempt = (text: string) =>
      inner(ledger.pool, async (client) => {
        await note(client, text);
        await sleep(40);
        if (text.startsWith('undone')) throw UNDONE;
      });
    const parts = () => [
      ...['undone 1', 'a', 'undone 2', 'b'].map(attempt),
      note(ledger.pool, 'c'),
    ];
    await ledger.transaction(() => Promise.allSettled(parts()));
    expect(await scene.notes()).toEqual(['a', 'b', 'c']);
  });

  it("may use the pool from an inner transaction's callback", async () => {
    const ledger = scene.ledger({ max: 1 });
    await ledger.transaction(() =>
      inner(ledger.pool, async (client) => {
        await note(ledger.pool, 'a');
        await note(ledger.pool, 'a').catch(ignore);
        await inner(ledger.pool, (second) => note(second, 'b'));
        await ledger.savepoint(() => note(client, 'c'));
        await ledger
          .savepoint(() => note(client, 'd').then(() => Promise.reject(UNDONE)))
          .catch(ignore);
      }),
    );
    expect(await scene.notes()).toEqual(['a', 'b', 'c']);
  });

  it.each<[string, (pool: pg.Pool) => Promise<unknown>]>([
    ['a write', (pool) => note(pool, 'a')],
    ['a write in a function', (pool) => pool.query("select add_note('a')")],
    ['a setting', (pool) => pool.query("select set_config('app.tenant', 'a', true)")],
    ['another transaction', (pool) => inner(pool, (client) => note(client, 'a'))],
  ])('commit nothing if a rollback took %s with it', async (_name, write) => {
    const ledger = scene.ledger();
    await ledger.pool.query(`create or replace function add_note(text) returns void
      language sql as 'insert into notes values ($1)'`);
    const work = (meanwhile: typeof write) => async () => {
      await inner(ledger.pool, async (client) => {
        await note(client, 'undone');
        await meanwhile(ledger.pool);
        throw UNDONE;
      }).catch(ignore);
      await note(ledger.pool, 'b');
    };
    await expect(ledger.transaction(work(write))).rejects.toThrow(/undid writes .*ledger\.outside/);
    expect(await scene.notes()).toEqual([]);
    await ledger.transaction(work((pool) => pool.query('select count(*) from notes')));
    expect(await scene.notes()).toEqual(['b']);
  });

  it.each<[string, (ledger: PgLedger, pause: () => Promise<void>) => Promise<unknown>]>([
    ['between its queries', (_ledger, pause) => pause()],
    ["in a library's transaction", (ledger, pause) => inner(ledger.pool, pause)],
  ])('lose nothing to a savepoint that is slow %s, and fails', async (_name, slowly) => {
    const ledger = scene.ledger({}, { lockTimeoutMs: 20 });
    const gate = new Gate();
    await ledger.transaction(async () => {
      const slow = ledger.savepoint(async () => {
        await note(ledger.pool, 'undone');
        await slowly(ledger, () => gate.pass());
        throw UNDONE;
      });
      await gate.reached;
      const others = [ledger.savepoint(() => note(ledger.pool, 'a')), note(ledger.pool, 'b')];
      await sleep(60);
      gate.open();
      await Promise.all([slow.catch(ignore), ...others]);
    });
    expect(await scene.notes()).toEqual(['a', 'b']);
  });

  it('are told the cure if a savepoint awaits a query from outside itself', async () => {
    const ledger = scene.ledger({}, { idleTimeoutMs: 100 });
    const gate = new Gate();
    const work = () =>
      Promise.all([
        ledger.savepoint(() => gate.pass()),
        gate.reached.then(() => note(ledger.pool, 'b')).then(gate.open),
      ]);
    await expect(ledger.transaction(work)).rejects.toThrow(/await a query from outside itself/);
    expect(await scene.notes()).toEqual([]);
  });

  it('commit exactly the writes that were promised, or fail loudly, in any mixture', async () => {
    type Part = { kind: string; fails: boolean; pauseMs: number; parts: Part[] };
    const partsOf = (depth: number): fc.Arbitrary<Part[]> =>
      fc.array(
        fc.record({
          kind: fc.constantFrom('statement', 'library', 'savepoint'),
          fails: fc.boolean(),
          pauseMs: fc.constantFrom(0, 0, 1, 15),
          parts: depth === 0 ? fc.constant([]) : partsOf(depth - 1),
        }),
        { maxLength: 3 },
      );
    const ledger = scene.ledger({}, { lockTimeoutMs: 40 });
    let [written, committed] = [0, 0];

    /** Gives what it has been told is written. Through the pool, that outlives a library's rollback. */
    async function runAll(parts: Part[]): Promise<string[]> {
      return (await Promise.all(parts.map(run))).flat();
    }
    async function run({ kind, fails, pauseMs, parts }: Part) {
      const text = String(written++);
      let below: string[] = [];
      const body = async (on: pg.Pool | pg.PoolClient) => {
        await note(on, text);
        below = await runAll(parts);
        await sleep(pauseMs);
        if (fails) throw UNDONE;
        return [text, ...below];
      };
      await sleep(pauseMs);
      if (kind === 'library') return inner(ledger.pool, body).catch(() => below);
      if (kind === 'savepoint') return ledger.savepoint(() => body(ledger.pool)).catch(() => []);
      await note(ledger.pool, text);
      if (fails) await note(ledger.pool, text).catch(ignore);
      return [text];
    }

    const property = fc.asyncProperty(partsOf(2), async (parts) => {
      await queryPostgres(scene.url, 'delete from notes');
      const promised = await ledger
        .transaction(() => runAll(parts))
        .catch((error) => {
          expect(error.message).toMatch(/undid writes .*ledger\.outside/);
          return [];
        });
      committed += promised.length;
      expect(await scene.notes()).toEqual(promised.sort());
    });
    await fc.assert(property, { seed: 12, numRuns: 40 });
    expect(committed).toBeGreaterThan(10);
  });
});
