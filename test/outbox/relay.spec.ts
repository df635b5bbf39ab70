import { AsyncLocalStorage } from 'node:async_hooks';
import { describe, expect, it, jest } from '@jest/globals';
import { Gate } from '../support/waiting.js';
import { add, fail, never, noting, pass, start, table, warnings } from './fake-clock.js';
import { HOUR, MOMENT, POLL, TTL, useFakeClock } from './fake-clock.js';

useFakeClock();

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
    await table.lease(new Map([['a', 1]]), 'dead', TTL);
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
    for (let n = 0; n < lapses; n++) await table.lease(new Map([['a', 1]]), 'dead', 0);
    const { handle, calls } = noting();
    start({ handle, attempts: 1 });
    await pass();
    expect(calls).toHaveLength(runs);
    expect(table.dead).toMatchObject(dead);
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
