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
