import { expect, it } from '@jest/globals';
import { retryDelayMs } from './retry-schedule.js';

const HOUR = 3_600_000;

it('retries ever less often, and gives up after about a day', () => {
  const waits: number[] = [];
  let failingFor = 0;
  for (let wait; (wait = retryDelayMs(failingFor)) !== undefined; failingFor += wait)
    waits.push(wait);

  expect(waits[0]).toBeLessThanOrEqual(1000);
  expect(Math.max(...waits)).toBeLessThanOrEqual(HOUR);
  expect(waits.length).toBeLessThan(50);
  expect(Math.floor(failingFor / HOUR)).toBe(24);
});

it('waits no less than Retry-After, and gives up if that is over a day', () => {
  expect(retryDelayMs(0, ' 120 ')).toBe(120_000);
  expect(retryDelayMs(0, new Date(Date.now() + HOUR).toUTCString())).toBeGreaterThan(HOUR / 2);
  expect(retryDelayMs(0, '9'.repeat(400))).toBeUndefined();
  for (const odd of ['soon', '-5', '0', '']) expect(retryDelayMs(0, odd)).toBeLessThanOrEqual(1000);
});
