import { afterEach, expect, it, jest } from '@jest/globals';
import { WriterQueue } from './writer-queue.js';

afterEach(() => void jest.useRealTimers());

it('does not lose the writer to a waiter whose time runs out as its turn comes', async () => {
  jest.useFakeTimers({ doNotFake: ['setImmediate'] });
  const queue = new WriterQueue();
  await queue.acquire(100);
  const waiter = queue.acquire(100);

  queue.release();
  jest.advanceTimersByTime(100);

  await expect(waiter).resolves.toBeUndefined();
  queue.release();
  await expect(queue.acquire(100)).resolves.toBeUndefined();
});

it('serves quick writers together, and still lets the event loop turn', async () => {
  jest.useFakeTimers({ doNotFake: ['setImmediate', 'clearImmediate'] });
  const queue = new WriterQueue();
  let turn = 0;
  let ticker = setImmediate(function tick() {
    turn++;
    ticker = setImmediate(tick);
  });
  const write = async () => {
    await queue.acquire(1000);
    jest.advanceTimersByTime(2);
    queue.release();
    return turn;
  };

  const turns = await Promise.all(Array.from({ length: 8 }, write));
  clearImmediate(ticker);

  expect(turns).toEqual([0, 1, 1, 1, 2, 2, 2, 3]);
});
