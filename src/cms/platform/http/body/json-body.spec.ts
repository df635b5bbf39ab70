import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { parseJsonBody } from './json-body.js';

const parse = (text: string, type = 'application/json') => parseJsonBody(Buffer.from(text), type);

describe('a JSON body', () => {
  it.each([
    'Application/JSON',
    'application/json;',
    'application/json ; charset="UTF-8"',
    'application/merge-patch+json;charset=utf8',
    'application/json; note="a;charset=koi8-r"',
  ])('is read as %s', (type) => expect(parse('[1]', type)).toEqual([1]));

  it.each(['', 'json', 'text/json', 'application/json5'])('is not read as %j', (type) =>
    expect(parse('[1]', type)).toBeUndefined(),
  );

  it('is refused with a content type that would be slow to read', () => {
    expect(() => parse('[1]', `application/json${' '.repeat(15_000)}x`)).toThrow('1024 characters');
  });

  it('may have 100 levels and no more, whatever its strings hold', () => {
    const tricky = fc.string({ unit: fc.constantFrom(...'[]{}"\\a'), maxLength: 300, size: 'max' });
    const property = fc.property(tricky, (text) => {
      const nested = (levels: number): unknown => (levels ? { [text]: nested(levels - 1) } : text);
      expect(parse(JSON.stringify(nested(100)))).toEqual(nested(100));
      expect(() => parse(JSON.stringify(nested(101)))).toThrow('deeper than 100');
    });
    fc.assert(property, { seed: 1, numRuns: 30 });
  });
});
