import { afterEach, describe, expect, it, jest } from '@jest/globals';
import { Yielder } from './yielder.js';

describe('a yielder', () => {
  afterEach(() => void jest.restoreAllMocks());

  it('lets a short job run on, and long ones resume in turns of their own', async () => {
    const clock = jest.spyOn(performance, 'now').mockReturnValue(0);
    const jobs = [new Yielder(), new Yielder()];
    expect(jobs.map((job) => job.yieldIfDue())).toEqual([undefined, undefined]);

    clock.mockReturnValue(50);
    const order: string[] = [];
    const resumed = jobs.map(async (job, at) => {
      await job.yieldIfDue();
      order.push(`job ${at}`);
    });
    // This falls in the turn that the first job waits for, after it.
    await Promise.resolve();
    setImmediate(() => order.push('others'));
    await Promise.all(resumed);

    expect(order).toEqual(['job 0', 'others', 'job 1']);
    expect(jobs.map((job) => job.yieldIfDue())).toEqual([undefined, undefined]);
  });
});
