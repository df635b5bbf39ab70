import { expect, it } from '@jest/globals';
import { MethodPatch } from './hang-up-shield.js';

it('gives back what it covered, but leaves a method that others have wrapped since', () => {
  const target = { write: () => 'write', end: () => 'end' };
  const patch = new MethodPatch(target, { write: () => 'our write', end: () => 'our end' });
  const { end } = target;
  target.end = () => `their ${end()}`;
  expect([target.write(), patch.original.write()]).toEqual(['our write', 'write']);

  patch.restore();

  expect([target.write(), target.end()]).toEqual(['write', 'their our end']);
});
