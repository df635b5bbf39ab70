import { expect, it } from '@jest/globals';
import { raceOnCache } from './race.js';

const limitMs = 120_000;
const TEST_MS = 3 * limitMs;

it(
  'shows no older content to a read that began after a write was answered',
  async () => {
    const { reads, hits, writes, stale } = await raceOnCache({
      reads: 4000,
      limitMs,
      invalidation: true,
    });

    expect(stale).toEqual([]);
    expect(reads).toBeGreaterThanOrEqual(4000);
    expect(hits).toBeGreaterThan(1000);
    expect(writes).toBeGreaterThan(20);
  },
  TEST_MS,
);

it(
  'finds stale reads in the same race without invalidation',
  async () => {
    const { stale } = await raceOnCache({ reads: 1000, limitMs, invalidation: false });

    expect(stale).not.toEqual([]);
  },
  TEST_MS,
);
