import { AsyncLocalStorage } from 'node:async_hooks';
import { afterEach, beforeEach, describe, expect, it, jest } from '@jest/globals';
import { writeEnvelope } from '../../src/idempotency/outbox/envelope.js';
import { MessageTracer } from '../../src/idempotency/outbox/message-tracer.js';
import { Relay } from '../../src/idempotency/outbox/relay.js';
import { TopicConsumer, type Handler } from '../../src/idempotency/outbox/topic-consumer.js';
import { Gate } from '../support/waiting.js';
import { MemoryOutboxTable } from './memory-outbox-table.js';

const TTL = 30_000;
const POLL = 1000;
const HOUR = 3_600_000;
/** Long enough for the relay's turns, each of which takes a fake millisecond at most. */
const MOMENT = 20;

let table: MemoryOutboxTable;
let warnings: string[];
let added: number;

const pass = (ms = MOMENT) => jest.advanceTimersByTimeAsync(ms);
const fail = () => Promise.reject(new Error('no luck'));
const never = () => new Promise<void>(() => undefined);

function start(...handlers: (Partial<Handler> & Pick<Handler, 'handle'>)[]) {
  const warn = (text: string) => void warnings.push(text);
  const consumers = handlers.map(
    (handler) => new TopicConsumer({ topic: 'a', ...handler }, new MessageTracer(undefined), warn),
  );
  return Relay.start({ table, consumers, leaseTtlMs: () => TTL, warn });
}

function add(payload: unknown = 'hello', more = {}) {
  const body = writeEnvelope('a', { payload });
  return table.add({ id: `id${++added}`, topic: 'a', body, ...more });
}

/** A handler that notes its calls. */
function noting(act: (message: any) => Promise<unknown> | void = () => undefined) {
  const calls: any[] = [];
  const handle = async (message) => {
    calls.push({ ...message, at: Date.now() });
    await act(message);
  };
  return { calls, handle, payloads: () => calls.map(({ payload }) => payload) };
}

beforeEach(() => {
  jest.useFakeTimers({ now: 0 });
  [table, warnings, added] = [new MemoryOutboxTable(), [], 0];
});
afterEach(() => {
  jest.useRealTimers();
  jest.restoreAllMocks();
});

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

describe('failures', () => {
  it.each([
    [0, 1],
    [1, 0.5],
  ])('wait twice as long each time, up to an hour, then are dead (draw %i)', async (draw, part) => {
    jest.spyOn(Math, 'random').mockReturnValue(draw);
    const consumer = new TopicConsumer(
      { topic: 'a', handle: fail },
      new MessageTracer(undefined),
      () => undefined,
    );
    const after = (attempt: number) =>
      consumer.consume({ id: 'i', topic: 'a', body: '{"v":1}', attempt }, { id: 'i', owner: 'o' });
    expect(await Promise.all([1, 2, 3, 19, 20].map(after))).toMatchObject([
      ...[1000, 2000, 4000, HOUR].map((ms) => ({ kind: 'retry', delayMs: ms * part })),
      { kind: 'dead', error: 'no luck' },
    ]);
  });

  it("wait as long as the handler's retryDelayMs says", async () => {
    await add();
    const { handle, calls } = noting(() => Promise.reject({ message: 'busy', retryAfter: 20_000 }));
    start({ handle, attempts: 3, retryDelayMs: (n, error: any) => n * error.retryAfter });
    await pass(100_000);
    expect(calls.map(({ attempt, at }) => [attempt, Math.round(at / 10_000)])).toEqual([
      [1, 0],
      [2, 2],
      [3, 6],
    ]);
    expect(table.dead).toMatchObject([{ id: 'id1', error: 'busy' }]);
    expect(warnings.at(-1)).toBe('Message id1 of "a" is dead after attempt 3: "busy"');
  });

  it.each([() => NaN, () => -1, () => '5s' as any, () => JSON.parse('{')])(
    'wait the default time, with a warning, if retryDelayMs is %s',
    async (retryDelayMs) => {
      await add();
      const { handle, calls } = noting(fail);
      start({ handle, attempts: 2, retryDelayMs });
      await pass(3 * POLL);
      expect(calls).toHaveLength(2);
      expect(warnings[1]).toContain('The retryDelayMs of "a" failed');
    },
  );

  it.each([
    [new Error('a\0b\ud800'), 'a\ufffdb\ufffd'],
    [new Error('x'.repeat(5000)), 'x'.repeat(2000)],
    [undefined, 'undefined'],
    [Object.create(null), 'a value that is no Error was thrown'],
  ])('are kept as text that a database takes (%#)', async (thrown, error) => {
    await add();
    start({ handle: () => Promise.reject(thrown), attempts: 1 });
    await pass();
    expect(table.dead).toMatchObject([{ error }]);
  });

  it('include a format from a later release, which no handler is given', async () => {
    await add('', { body: '{"v":2}' });
    const { handle, calls } = noting();
    start({ handle });
    await pass();
    expect([calls, table.rows.length]).toEqual([[], 1]);
    expect(warnings[0]).toContain('has format 2, and this release reads format 1');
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
