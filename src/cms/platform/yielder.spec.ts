import { setImmediate as nextTurn } from 'node:timers/promises';
import { afterEach, beforeEach, describe, expect, it, jest } from '@jest/globals';
import { Yielder } from './yielder.js';

describe('a yielder', () => {
  let now = 0;
  beforeEach(() => void jest.spyOn(performance, 'now').mockImplementation(() => now));
  afterEach(() => void jest.restoreAllMocks());

  /** The turns that others get before each job resumes, if each takes them so long. */
  async function turnsBefore(jobs: Yielder[], msPerTurn: number) {
    const resumed: number[] = [];
    let turns = 0;
    for (const job of jobs) void job.yieldIfDue()?.then(() => resumed.push(turns));
    while (resumed.length < jobs.length) {
      await nextTurn();
      turns++;
      now += msPerTurn;
    }
    return resumed;
  }

  it('lets a job run on until its slice is spent, and gives it a new one', async () => {
    const job = new Yielder();
    now += 9;
    expect(job.yieldIfDue()).toBeUndefined();
    now += 1;
    expect(await turnsBefore([job], 0)).toEqual([2]);
    expect(job.yieldIfDue()).toBeUndefined();
  });

  it('resumes long jobs one at a time', async () => {
    const jobs = [new Yielder(), new Yielder(), new Yielder()];
    now += 20;
    expect(await turnsBefore(jobs, 0)).toEqual([2, 4, 6]);
  });

  it.each([
    [20, 21],
    [5000, 51],
  ])('after %d ms, gives busy others %d turns of 1 ms', async (spent, turns) => {
    const job = new Yielder();
    now += spent;
    expect(await turnsBefore([job], 1)).toEqual([turns]);
  });
});
