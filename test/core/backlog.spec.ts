import { expect, it, jest } from '@jest/globals';
import { Backlog } from '../../src/idempotency/core/backlog.js';
import { ID, pass, useFakeClock } from './rig.js';

useFakeClock();

function taskThatFails(times: number, lifeMs = 60_000) {
  const run = jest.fn(async () => {
    if (run.mock.calls.length <= times) throw new Error('away');
  });
  return { run, done: jest.fn(), deadline: performance.now() + lifeMs };
}

it('retries a task until it succeeds, and then leaves no timer', async () => {
  const task = taskThatFails(3);
  new Backlog(10).add(ID, task);
  await pass(10_000);
  expect([task.run.mock.calls.length, task.done.mock.calls.length]).toEqual([4, 1]);
  expect(jest.getTimerCount()).toBe(0);
});

it('gives a task up at its deadline', async () => {
  const task = taskThatFails(Infinity, 450);
  new Backlog(10).add(ID, task);
  await pass(10_000);
  expect([task.run.mock.calls.length, task.done.mock.calls.length]).toEqual([4, 1]);
});

it('gives a task up at once when it is full', () => {
  const [backlog, kept, dropped] = [new Backlog(1), taskThatFails(0), taskThatFails(0)];
  backlog.add(ID, kept);
  backlog.add({ ...ID, key: 'other' }, dropped);
  expect([kept.done.mock.calls.length, dropped.done.mock.calls.length]).toEqual([0, 1]);
});

it('lets no failing keys hold up another', async () => {
  const [backlog, task] = [new Backlog(1000), taskThatFails(0)];
  for (let n = 0; n < 250; n++) backlog.add({ ...ID, key: `${n}` }, taskThatFails(Infinity));
  backlog.add(ID, task);
  await pass(300);
  expect(task.done).toHaveBeenCalledTimes(1);
});
