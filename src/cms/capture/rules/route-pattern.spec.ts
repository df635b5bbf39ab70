import { expect, it, jest } from '@jest/globals';
import fc from 'fast-check';
import { comparable, compilePattern } from './route-pattern.js';

const matches = (pattern: string, path: string) => compilePattern(pattern)(comparable(path));

it.each([
  ['*', '/', true],
  ['/api/v1/*', '/API/v1/content/post', true],
  ['/api/v1/content/post', '/api/v1/content/%70ost/', true],
  ['/api/v1/content/post/', '/api/v1/content/post', true],
  ['/api/v1/content/post', '/api/v1/content/posts', false],
  ['*/publish', '/api/v1/content/post/1/unpublish', false],
  ['/a.b', '/axb', false],
  ['/ab*ba', '/aba', false],
  ['/bad*', '/bad%ff%', true],
])('%s against %s is %s', (pattern, path, expected) => {
  expect(matches(pattern, path)).toBe(expected);
});

it('agrees with a regular expression', () => {
  const text = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 8 });
  const agrees = fc.property(text('a', 'b', '*'), text('a', 'b'), (pattern, path) => {
    const expected = new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(path);
    expect(matches(pattern, path)).toBe(expected);
  });
  fc.assert(agrees, { seed: 1, numRuns: 2000 });
});

it('never goes back in the path, on a pattern that would stall a regular expression', () => {
  const match = compilePattern(`${'*a'.repeat(90)}*b*`);
  const search = jest.spyOn(String.prototype, 'indexOf');
  const result = match('a'.repeat(16_000));
  const starts = search.mock.calls.map(([, from]) => from);
  search.mockRestore();

  expect(result).toBe(false);
  expect(starts).toEqual(Array.from({ length: 91 }, (_, at) => at));
});
