import { describe, expect, it } from '@jest/globals';
import { markOutOfRange } from './json-numbers.js';

describe('numbers in a body', () => {
  it.each([
    '6.02e23',
    '-1E+20',
    '100000000000000000000',
    '9007199254740992',
    '1.7976931348623157e308',
    '5e-324',
    '0.0e9',
    '0.10000000000000001',
  ])('leaves %s', (number) => {
    expect(markOutOfRange(`[1e1, ${number}]`)).toBe(`[1e1, ${number}]`);
  });

  it.each([
    '9007199254740993',
    '-9007199254740993',
    '9.007199254740993e15',
    '9007199254740992.5',
    '2e308',
    '1e-999',
  ])('marks %s', (number) => {
    expect(JSON.parse(markOutOfRange(`{"a": ${number}}`))).toEqual({ a: Infinity });
  });

  it('leaves text alone', () => {
    const texts = ['":9007199254740993', '\\', ',2e308'];
    const json = `[${JSON.stringify(texts)},2e308]`;
    expect(JSON.parse(markOutOfRange(json))).toEqual([texts, Infinity]);
  });
});
