import { describe, expect, it } from '@jest/globals';
import { parseBoolean, parseDuration } from './values.js';

describe('parseDuration', () => {
  it.each([
    ['500ms', 500],
    [' 30S ', 30_000],
    ['1.5h', 5_400_000],
    ['1h30m', 5_400_000],
    ['7d', 604_800_000],
    ['0s', 0],
  ])('reads %j', (text, ms) => expect(parseDuration(text)).toBe(ms));

  it.each(['', '30', '-1s', '1,5h', '1h30', 's', '1w', '1e3s'])('refuses %j', (text) =>
    expect(parseDuration(text)).toBeUndefined(),
  );
});

describe('parseBoolean', () => {
  it('reads four pairs of words, in any case', () => {
    expect(['TRUE', '1', 'Yes', 'on'].map(parseBoolean)).toEqual([true, true, true, true]);
    expect(['False', '0', 'no', 'OFF'].map(parseBoolean)).toEqual([false, false, false, false]);
    expect(parseBoolean('maybe')).toBeUndefined();
  });
});
