import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, it } from '@jest/globals';
import { Postponed } from '../../../idempotency/index.js';
import type { Outcome } from './sender.js';
import { MAX_HELD, SubscriberLimiter } from './subscriber-limiter.js';

const webhook = { tenant_id: 'a', id: 'w', url: 'first' };
const DELIVERED = { status: 204, error: null };

/** Offers attempts that never end, and counts those that start and those that are postponed. */
async function flood(limiter: SubscriberLimiter, count: number, to = webhook) {
  const counts = { started: 0, postponed: 0 };
  for (let n = 0; n < count; n++) {
    limiter
      .run(to, () => new Promise<Outcome>(() => counts.started++))
      .catch((error: unknown) => error instanceof Postponed && counts.postponed++);
  }
  await nextTurn();
  return counts;
}

async function after(...outcomes: Outcome[]) {
  const limiter = new SubscriberLimiter();
  for (const outcome of outcomes) await limiter.run(webhook, () => Promise.resolve(outcome));
  return limiter;
}

it('starts 8 requests at first, 64 after many successes, and 4 after an overload', async () => {
  const successes = Array<Outcome>(100).fill(DELIVERED);
  const overload = { status: 429, error: 'slow down', isOverloaded: true };

  expect(await flood(await after(), 300)).toEqual({ started: 8, postponed: 268 });
  expect(await flood(await after(...successes), 300)).toEqual({ started: 64, postponed: 44 });
  expect((await flood(await after(...successes, overload), 300)).started).toBe(4);
});

it('has no room for what is held or on its way, and starts afresh at a new URL', async () => {
  const limiter = await after();
  limiter.expect(webhook, 10);
  expect(limiter.roomFor(webhook)).toBe(6);
  await flood(limiter, 16);

  expect(limiter.roomFor(webhook)).toBe(0);
  expect(limiter.roomFor({ ...webhook, url: 'second' })).toBe(16);
});

it("leaves room for other tenants, however many of one's subscribers hang", async () => {
  const limiter = await after();
  for (let n = 0; n < MAX_HELD / 20; n++) await flood(limiter, 32, { ...webhook, id: `w${n}` });

  expect(limiter.roomFor(webhook)).toBe(0);
  expect((await flood(limiter, 8, { ...webhook, tenant_id: 'b' })).started).toBe(8);
});
