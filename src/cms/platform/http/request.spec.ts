import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { parseQueryString } from './request.js';

const RUNS = { seed: 1, numRuns: 300 };

const pairsOf = (query: object) =>
  Object.entries(query).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
const sorted = (pairs: string[][]) => pairs.toSorted(([a], [b]) => (a! < b! ? -1 : +(a! > b!)));

const text = fc.oneof(
  fc.string({ unit: 'grapheme', maxLength: 8 }),
  fc.constantFrom('__proto__', 'constructor', 'filters[a]', 'a b+c', '&', '=', '%', '0'),
);

describe('a query string', () => {
  it('gives back every pair that was encoded, however many come before it', () => {
    const pairs = fc.array(fc.tuple(text.filter(Boolean), text));
    const property = fc.property(pairs, fc.constantFrom(0, 1000, 3000), (own, before) => {
      const all = [...Array(before).fill(['p', '1']), ...own];
      const query = parseQueryString(new URLSearchParams(all).toString());
      expect(sorted(pairsOf(query))).toEqual(sorted(all));
    });
    fc.assert(property, { ...RUNS, numRuns: 60 });
  });

  it('of any text gives flat texts, in all no longer than itself', () => {
    const unit = fc.constantFrom(...'&=%+[]a0;é', '%ff', '%00', '%E2%82', '__proto__');
    const property = fc.property(fc.string({ unit, maxLength: 200, size: 'max' }), (given) => {
      const query = parseQueryString(given);
      const texts = [...Object.keys(query), ...Object.values(query).flat()];
      expect(Object.getPrototypeOf(query)).toBeNull();
      expect(texts.filter((each) => typeof each !== 'string')).toEqual([]);
      expect(texts.join('').length).toBeLessThanOrEqual(given.length);
    });
    fc.assert(property, RUNS);
  });

  it('is refused past 1,000 names, and empty pairs do not count', () => {
    const names = (count: number) => Array.from({ length: count }, (_, at) => `p${at}`).join('&&');
    expect(Object.keys(parseQueryString(names(1000)))).toHaveLength(1000);
    expect(() => parseQueryString(names(1001))).toThrow('more than 1000');
    expect(parseQueryString(null)).toEqual({});
  });
});
