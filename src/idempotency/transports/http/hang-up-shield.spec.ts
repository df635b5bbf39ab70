import { expect, it } from '@jest/globals';
import { Overlay } from './hang-up-shield.js';

it('gives back what it covered, but leaves a method that others have wrapped since', () => {
  const target = { write: () => 'write', end: () => 'end' };
  const overlay = new Overlay(target, { write: () => 'our write', end: () => 'our end' });
  const { end } = target;
  target.end = () => `their ${end()}`;
  expect([target.write(), overlay.beneath.write()]).toEqual(['our write', 'write']);

  overlay.lift();

  expect([target.write(), target.end()]).toEqual(['write', 'their our end']);
});
