import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, it } from '@jest/globals';
import { HashingQueue } from './hashing-queue.js';

it("runs three hashes at a time, and a client's before the rest of another's flood", async () => {
  const queue = new HashingQueue();
  const started: string[] = [];
  const hash = (name: string) =>
    queue.run(name[0]!, async () => {
      started.push(name);
      await nextTurn();
      throw new Error('a failure frees its place too');
    });

  const all = Promise.allSettled(['a1', 'a2', 'a3', 'a4', 'a5', 'a6', 'b1'].map(hash));
  expect(started).toEqual(['a1', 'a2', 'a3']);
  await all;
  expect(started.slice(3)).toEqual(['a4', 'b1', 'a5', 'a6']);
});
