import { AsyncLocalStorage } from 'node:async_hooks';
import { describe, expect, it, jest } from '@jest/globals';
import { Gate } from '../support/waiting.js';
import { add, fail, never, noting, pass, start, table, warnings } from './fake-clock.js';
import { HOUR, MOMENT, POLL, TTL, useFakeClock } from './fake-clock.js';

useFakeClock();

/** Leases what is due for a relay that then dies. */
async function lapse() {
  const leased = await table.lease(new Map([['a', 100]]), 'dead', 0, Infinity);
  if (leased.length === 0) await table.leaseSuspect(['a'], 'dead', 0);
}

const leasedRows = () => table.rows.filter(({ owner }) => owner !== undefined);

/** A backlog whose first 100 messages are handled at once, and whose others wait for the gate. */
async function slowingDown(padding = '') {
  for (let n = 0; n < 400; n++) await add({ n, padding: n < 100 ? '' : padding });
  const gate = new Gate();
  const handler = noting(({ payload }) => (payload.n < 100 ? undefined : gate.pass()));
  const relay = start({ ...handler, concurrency: 2 });
  await pass();
  return { ...handler, gate, relay };
}

describe('finding messages', () => {
  it('takes one at once when woken, and else at the next poll', async () => {
    const { handle, payloads } = noting();
    const relay = start({ handle });
    await pass();
    await add('woken');
    relay.wake('a');
    await pass();
    await add('polled');
    await pass(POLL / 2);
    expect(payloads()).toEqual(['woken']);
    await pass(POLL / 2);
    expect(payloads()).toEqual(['woken', 'polled']);
    expect(table.rows).toEqual([]);
  });

  it('asks once a poll while idle, for all topics, and not for a topic of others', async () => {
    const lease = jest.spyOn(table, 'lease');
    const relay = start({ handle: never }, { topic: 'b', handle: never });
    await add('waits', { topic: 'elsewhere' });
    await pass();
    relay.wake('elsewhere');
    await pass(10 * POLL);
    expect(lease).toHaveBeenCalledTimes(11);
    expect(table.rows).toMatchObject([{ attempt: 0 }]);
  });

  it('misses no commit that falls during a lease', async () => {
    const gate = new Gate();
    jest.spyOn(table, 'lease').mockImplementationOnce(() => gate.pass().then(() => []));
    const { handle, calls } = noting();
    const relay = start({ handle });
    await gate.reached;
    await add();
    relay.wake('a');
    gate.open();
    await pass();
    expect(calls).toHaveLength(1);
  });

  it('works through a backlog and a group without waiting for polls', async () => {
    for (let n = 0; n < 35; n++) await add('alone');
    for (let n = 0; n < 6; n++) await add(n, { group: 'g', topic: n % 2 ? 'a' : 'b' });
    const { handle, payloads } = noting();
    start({ handle }, { topic: 'b', handle });
    await pass(POLL / 2);
    expect(payloads()).toHaveLength(41);
    expect(payloads().filter((payload) => payload !== 'alone')).toEqual([0, 1, 2, 3, 4, 5]);
  });

  it('keeps a topic to its concurrency, and serves others while it hangs', async () => {
    for (let n = 0; n < 9; n++) for (const topic of ['a', 'b']) await add(n, { topic });
    const [hanging, quick] = [noting(never), noting()];
    start({ ...hanging, concurrency: 3 }, { ...quick, topic: 'b', concurrency: 3 });
    await pass(5 * POLL);
    expect([hanging.calls.length, quick.calls.length]).toEqual([3, 9]);
  });

  it('runs a handler in the context of neither its waker nor another handler', async () => {
    const context = new AsyncLocalStorage<string>();
    const seen: unknown[] = [];
    const relay = start({
      async handle() {
        seen.push(context.getStore());
        context.enterWith('a handler');
      },
    });
    for (let n = 0; n < 2; n++) {
      await pass();
      await context.run('a request', () => add().then(() => relay.wake('a')));
    }
    await pass();
    expect(seen).toEqual([undefined, undefined]);
  });
});

describe('leases', () => {
  it('are renewed for as long as the handler runs', async () => {
    await add();
    const { handle, calls } = noting(never);
    start({ handle });
    start({ handle });
    await pass(20 * TTL);
    expect(calls).toHaveLength(1);
  });

  it('of a dead relay move on one TTL later, with the same id', async () => {
    await add();
    await table.lease(new Map([['a', 1]]), 'dead', TTL, Infinity);
    const { handle, calls } = noting();
    start({ handle });
    await pass(TTL - MOMENT);
    expect(calls).toEqual([]);
    await pass(POLL + MOMENT);
    expect(calls).toMatchObject([{ id: 'id1', attempt: 2 }]);
  });

  it('outlast a table that refuses the settlement, with one warning', async () => {
    await add();
    const settle = jest.spyOn(table, 'settle').mockImplementation(fail);
    const { handle, calls } = noting();
    start({ handle });
    await pass();
    start({ handle });
    await pass(3 * TTL);
    settle.mockRestore();
    await pass(2 * POLL);
    expect([calls.length, table.rows]).toEqual([1, []]);
    expect(warnings).toEqual(["The outbox can't reach its table: no luck"]);
  });

  it.each([
    [3, 1, []],
    [4, 0, [{ error: expect.stringContaining('processes died') }]],
  ])('that lapsed %i times leave %i call of a one-attempt handler', async (lapses, runs, dead) => {
    await add();
    for (let n = 0; n < lapses; n++) await lapse();
    const { handle, calls } = noting();
    start({ handle, attempts: 1 });
    await pass();
    expect(calls).toHaveLength(runs);
    expect(table.dead).toMatchObject(dead);
  });
});

describe('prefetching', () => {
  it('gives a quick handler ever larger batches, and a slow one none', async () => {
    const lease = jest.spyOn(table, 'lease');
    const limitsOf = (topic) => lease.mock.calls.flatMap(([limits]) => limits.get(topic) ?? []);
    for (let n = 0; n < 310; n++) for (const topic of ['a', 'b']) await add(n, { topic });
    const slow = () => new Promise<void>((resolve) => setTimeout(resolve, 200));
    start({ handle: async () => undefined }, { topic: 'b', handle: slow });
    await pass(900);
    expect(limitsOf('a').slice(0, 5)).toEqual([10, 20, 40, 80, 160]);
    expect(new Set(limitsOf('b'))).toEqual(new Set([10]));
  });

  it('leaves to another replica what waits behind a slow handler, with no attempt used', async () => {
    const { calls } = await slowingDown();
    expect(leasedRows().length).toBeGreaterThan(20);
    const other = noting();
    start(other);
    await pass(3 * POLL);
    expect([calls.length, other.calls.length, table.rows.length]).toEqual([102, 298, 2]);
    expect(other.calls.filter(({ attempt }) => attempt !== 1)).toEqual([]);
  });

  it('holds a bounded number of bytes', async () => {
    await slowingDown('x'.repeat(500_000));
    expect(leasedRows().length).toBeGreaterThan(2);
    expect(leasedRows().length * 500_000).toBeLessThan(10 * 2 ** 20);
  });

  it('starts nothing that has waited through an outage of the table', async () => {
    const { calls, gate } = await slowingDown();
    for (const method of ['renew', 'settle'] as const)
      jest.spyOn(table, method).mockImplementation(never);
    jest.spyOn(performance, 'now').mockReturnValue(2 * TTL);
    gate.open();
    await pass();
    expect(calls).toHaveLength(102);
  });

  it('gives back at once on stopping what has not started', async () => {
    const { calls, gate, relay } = await slowingDown();
    const stopped = relay.stop(HOUR);
    await pass();
    expect(leasedRows()).toHaveLength(2);
    gate.open();
    await Promise.all([stopped, pass()]);
    expect([calls.length, table.rows.length, warnings]).toEqual([102, 298, []]);
    expect(table.rows.filter(({ attempt, dueAt }) => attempt > 0 || dueAt > Date.now())).toEqual(
      [],
    );
  });
});

describe('suspects', () => {
  it('run one at a time beside other messages, and one that hangs holds them up for a TTL', async () => {
    for (const payload of ['hangs', 'b', 'c']) await add(payload);
    for (let n = 0; n < 2; n++) await lapse();
    await add('fresh');
    const { handle, payloads } = noting(({ payload }) =>
      payload === 'hangs' ? never() : undefined,
    );
    start({ handle });
    await pass(TTL - POLL);
    expect(payloads()).toEqual(['hangs', 'fresh']);
    await pass(POLL + 5 * MOMENT);
    expect(payloads()).toEqual(['hangs', 'fresh', 'b', 'c']);
  });
});

describe('stopping', () => {
  it('takes nothing new, and waits for a running handler and its settlement', async () => {
    await add('running');
    const gate = new Gate();
    const { handle, payloads } = noting(() => gate.pass());
    const relay = start({ handle });
    await pass();
    const stopped = jest.fn();
    void relay.stop(HOUR).then(stopped);
    await add('left');
    relay.wake();
    await pass(2 * TTL);
    expect(stopped).not.toHaveBeenCalled();
    expect(table.rows[0]!.dueAt).toBeGreaterThan(Date.now());
    gate.open();
    await pass();
    expect(stopped).toHaveBeenCalled();
    expect([payloads(), table.rows.length, jest.getTimerCount()]).toEqual([['running'], 1, 0]);
  });

  it('gives up on a handler that hangs, and says so', async () => {
    await add();
    const relay = start({ handle: never });
    await pass();
    await Promise.all([relay.stop(5000), pass(5000 + MOMENT)]);
    await pass();
    expect(warnings).toEqual([expect.stringContaining('1 unfinished')]);
    expect(jest.getTimerCount()).toBe(0);
  });
});
