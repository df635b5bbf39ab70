import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { indentJson } from './json.js';

describe('indentJson', () => {
  it('lays any JSON out as JSON.stringify does', () => {
    const property = fc.property(fc.jsonValue(), (value) => {
      expect(indentJson(JSON.stringify(value))).toBe(JSON.stringify(value, null, 2));
    });
    fc.assert(property, { seed: 1 });
  });

  it('keeps large integers, and the order of members', () => {
    expect(indentJson('{"b":9007199254740993,"1":1.0}')).toBe(
      '{\n  "b": 9007199254740993,\n  "1": 1.0\n}',
    );
  });

  it('leaves other text alone', () => {
    expect(indentJson('<p>{a, b}</p>')).toBe('<p>{a, b}</p>');
  });
});
