import { afterEach, beforeEach, expect, it, jest } from '@jest/globals';
import fc from 'fast-check';
import { FairQueue, type Release } from './fair-queue.js';

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

/** A queue, and who holds its places, in the order in which they got them. */
function queueOf(places: number) {
  const queue = new FairQueue({ places, timeoutMs: 100, limit: 'seats', fault: 'unavailable' });
  const holders: { tenant: string; release: Release }[] = [];
  const settle = () => jest.advanceTimersByTimeAsync(0);
  return {
    queue,
    tenants: () => holders.map(({ tenant }) => tenant),
    ask(tenant: string, times = 1) {
      for (let n = 0; n < times; n++) {
        void queue.acquire(tenant).then((release) => holders.push({ tenant, release }));
      }
      return settle();
    },
    release(index = 0) {
      holders.splice(index, 1)[0]?.release();
      return settle();
    },
  };
}

it('gives a tenant three quarters of the places that others leave', async () => {
  const { ask, tenants } = queueOf(24);
  for (const tenant of 'abc') await ask(tenant, 100);
  await ask('d');
  expect(tenants().join('')).toBe('a'.repeat(18) + 'bbbbcd');
});

it('serves lines in turn, however long they are', async () => {
  const { ask, release, tenants } = queueOf(1);
  await ask('a', 5);
  await ask('b', 2);
  await ask('c');

  let order = '';
  for (; tenants().length > 0; await release()) order += tenants()[0];
  expect(order).toBe('aabcabaa');
});

it('refuses a waiter whose time is up, and gives its turn to the next', async () => {
  const { queue, ask, release, tenants } = queueOf(1);
  await ask('a');
  const late = queue.acquire('b').catch((error: unknown) => error);
  jest.advanceTimersByTime(99);
  await ask('c');
  jest.advanceTimersByTime(1);
  await release();

  expect(await late).toMatchObject({ fault: 'unavailable', limit: 'seats' });
  expect(tenants()).toEqual(['c']);
});

it('does not lose a place to a waiter whose time runs out as its turn comes', async () => {
  const { queue } = queueOf(1);
  const release = await queue.acquire('a');
  const waiter = queue.acquire('b');
  release();
  jest.advanceTimersByTime(100);

  (await waiter)();
  await expect(queue.acquire('c')).resolves.toBeDefined();
});

it('never overfills, never leaves all to one tenant, and serves everybody in the end', async () => {
  const step = fc.oneof(fc.constantFrom('a', 'a', 'b', 'c'), fc.nat(3));
  const property = fc.asyncProperty(
    fc.integer({ min: 2, max: 6 }),
    fc.array(step, { minLength: 10, maxLength: 30 }),
    async (places, steps) => {
      const { ask, release, tenants } = queueOf(places);
      for (const each of steps) {
        await (typeof each === 'string' ? ask(each) : release(each));
        expect(tenants().length).toBeLessThanOrEqual(
          places - (new Set(tenants()).size > 1 ? 0 : 1),
        );
      }
      while (tenants().length > 0) await release();
      expect(jest.getTimerCount()).toBe(0);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 25 });
});
