import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, it } from '@jest/globals';
import { Bursts } from './bursts.js';

it('lets a full burst go at once, and the rest at the end of the turn, in order', async () => {
  const bursts = new Bursts(3);
  const gone: number[] = [];
  for (const each of [1, 2, 3, 4, 5]) void bursts.next().then(() => gone.push(each));

  await Promise.resolve();
  expect(gone).toEqual([1, 2, 3]);
  await nextTurn();
  expect(gone).toEqual([1, 2, 3, 4, 5]);
  await bursts.next();
});
