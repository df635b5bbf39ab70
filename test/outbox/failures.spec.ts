import { describe, expect, it, jest } from '@jest/globals';
import { WorkContexts } from '../../src/idempotency/core/work-context.js';
import { MessageTracer } from '../../src/idempotency/outbox/message-tracer.js';
import { TopicConsumer } from '../../src/idempotency/outbox/topic-consumer.js';
import { PermanentError, Postponed } from '../../src/idempotency/index.js';
import { add, fail, noting, pass, start, table, warnings } from './fake-clock.js';
import { HOUR, POLL, useFakeClock } from './fake-clock.js';

useFakeClock();

describe('failures', () => {
  it.each([
    [0, 1],
    [1, 0.5],
  ])('wait twice as long each time, up to an hour, then are dead (draw %i)', async (draw, part) => {
    jest.spyOn(Math, 'random').mockReturnValue(draw);
    const consumer = new TopicConsumer(
      { topic: 'a', handle: fail },
      new MessageTracer(undefined),
      new WorkContexts(),
      { warn() {}, emit() {} },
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
      expect(warnings[0]).toContain('The retryDelayMs of "a" failed');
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

  it('are final at once with a PermanentError', async () => {
    await add();
    start({ handle: () => Promise.reject(new PermanentError('no such address')) });
    await pass();
    expect(table.dead).toMatchObject([{ attempts: 1, error: 'no such address' }]);
  });

  it('do not include being postponed, unless the delay is none', async () => {
    await add();
    const { handle, calls } = noting(() => {
      throw new Postponed(calls.length < 3 ? 5000 : NaN);
    });
    start({ handle, attempts: 1 });
    await pass(20 * POLL);
    expect(calls.map(({ attempt }) => attempt)).toEqual([1, 1, 1]);
    expect(table.dead).toMatchObject([
      { error: expect.stringContaining('Postponed needs a number') },
    ]);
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
