import { afterEach, beforeEach, describe, expect, it, jest } from '@jest/globals';
import fc from 'fast-check';
import { FairSemaphore, type FairSemaphoreOptions, type Release } from './fair-semaphore.js';

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

/** A semaphore and its holders, in the order in which they were admitted. */
function semaphoreOf(capacity: number, options: Partial<FairSemaphoreOptions> = {}) {
  const semaphore = new FairSemaphore({ name: 'seats', capacity, maxWaitMs: 100, ...options });
  const holders: { tenant: string; release: Release }[] = [];
  const settle = () => jest.advanceTimersByTimeAsync(0);
  return {
    semaphore,
    tenants: () => holders.map(({ tenant }) => tenant).join(''),
    ask(tenant: string, times = 1, amount = 1) {
      for (let n = 0; n < times; n++) {
        void semaphore.acquire(tenant, amount).then((release) => holders.push({ tenant, release }));
      }
      return settle();
    },
    release(index = 0) {
      holders.splice(index, 1)[0]?.release();
      return settle();
    },
  };
}

const REFUSAL = { status: 503, response: { limit: 'seats' } };

describe('slots', () => {
  it('gives a tenant three quarters of what the others leave', async () => {
    const { ask, tenants } = semaphoreOf(24);
    for (const tenant of 'abcde') await ask(tenant, 100);
    expect(tenants()).toBe('a'.repeat(18) + 'bbbbcd');
  });

  it('gives a tenant all of them if its share is 1', async () => {
    const { ask, tenants } = semaphoreOf(3, { tenantShare: 1 });
    await ask('a', 5);
    expect(tenants()).toBe('aaa');
  });

  it('serves queues in turn, however long they are', async () => {
    const { ask, release, tenants } = semaphoreOf(1);
    await ask('a', 5);
    await ask('b', 2);
    await ask('c');

    let order = '';
    for (; tenants(); await release()) order += tenants();
    expect(order).toBe('aabcabaa');
  });

  it('refuses a waiter whose time is up, and gives its turn to the next', async () => {
    const { semaphore, ask, release, tenants } = semaphoreOf(1);
    await ask('a');
    const late = semaphore.acquire('b').catch((error: unknown) => error);
    jest.advanceTimersByTime(99);
    await ask('c');
    expect([semaphore.waitedMs('b'), semaphore.waitedMs('c')]).toEqual([99, 0]);
    jest.advanceTimersByTime(1);
    await release();

    expect(await late).toMatchObject(REFUSAL);
    expect(tenants()).toBe('c');
  });

  it("refuses at once when the tenant's own queue is full", async () => {
    const refusal = (name: string) => new Error(`no ${name}`);
    const { semaphore, ask, release, tenants } = semaphoreOf(1, { maxWaiting: 1, refusal });
    await ask('a', 2);
    await expect(semaphore.acquire('a')).rejects.toThrow('no seats');
    await ask('b');
    await release();
    await release();
    expect(tenants()).toBe('b');
  });

  it('takes a waiter that is aborted out of its queue', async () => {
    const { semaphore, ask, release } = semaphoreOf(1);
    await ask('a');
    const leaving = new AbortController();
    const waiter = semaphore.acquire('b', 1, leaving.signal);
    leaving.abort(new Error('gone'));
    await expect(waiter).rejects.toThrow('gone');
    await release();
    await expect(semaphore.acquire('b', 1, leaving.signal)).rejects.toThrow('gone');
    expect([semaphore.inUse, jest.getTimerCount()]).toEqual([0, 0]);
  });

  it('frees the slot of work that fails, and frees a slot only once', async () => {
    const { semaphore } = semaphoreOf(2);
    await expect(semaphore.run('a', () => Promise.reject(new Error('no')))).rejects.toThrow('no');
    const release = await semaphore.acquire('a');
    release();
    release();
    expect(semaphore.inUse).toBe(0);
  });
});

describe('bytes', () => {
  it("refuses a tenant's bytes past its share, and takes another's", () => {
    const { semaphore } = semaphoreOf(1000);
    const taken = Array.from({ length: 10 }, () => semaphore.tryAcquire('a', 100));
    expect(taken.filter(Boolean)).toHaveLength(8);
    expect(semaphore.tryAcquire('b', 100)).toBeDefined();
  });

  it('admits an amount over the capacity in its turn, and nothing more until it is back', async () => {
    const { ask, release, tenants } = semaphoreOf(1000);
    await ask('a', 1, 1000);
    await ask('b', 1, 5000);
    await ask('c', 3, 10);
    await release();
    expect(tenants()).toBe('b');
    await release();
    expect(tenants()).toBe('ccc');
  });

  it('admits a tenant below what is guaranteed when nothing is free', () => {
    const { semaphore } = semaphoreOf(1000, { guaranteed: 50 });
    semaphore.take('a', 2000);
    expect(semaphore.tryAcquire('b', 50)).toBeDefined();
    expect(semaphore.hasRoom('b')).toBe(false);
  });
});

it('holds under the capacity plus one amount, and serves everybody in the end', async () => {
  const request = fc.tuple(fc.constantFrom('a', 'a', 'b', 'c'), fc.integer({ min: 1, max: 4 }));
  const property = fc.asyncProperty(
    fc.integer({ min: 1, max: 12 }),
    fc.array(fc.oneof(request, fc.nat(3)), { minLength: 10, maxLength: 30 }),
    async (capacity, steps) => {
      const { semaphore, ask, release, tenants } = semaphoreOf(capacity);
      for (const step of steps) {
        await (typeof step === 'number' ? release(step) : ask(step[0], 1, step[1]));
        expect(semaphore.inUse).toBeLessThan(capacity + 4);
      }
      while (tenants()) await release();
      expect([semaphore.inUse, jest.getTimerCount()]).toEqual([0, 0]);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 25 });
});
