import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { normalizeNumber } from './numbers.js';

describe('a number as people type it', () => {
  it.each([
    ['19,90', 'fr', 19.9],
    ['19,90', 'en', 19.9],
    [' 19.90 ', 'fr', 19.9],
    ['1,234', 'fr', 1.234],
    ['0,125', 'en', 0.125],
    ['1,234,567', 'fr', 1234567],
    ['6.02e23', 'de', 6.02e23],
  ])('reads %s in %s', (typed, locale, value) => {
    expect(Number(normalizeNumber(typed, locale))).toBe(value);
  });

  it('reads any price as its locale prints it', () => {
    const locales = fc.constantFrom('en', 'fr', 'de', 'de-CH', 'sv', 'pt-BR');
    const property = fc.property(fc.integer(), locales, (cents, locale) => {
      const printed = (cents / 100).toLocaleString(locale, { minimumFractionDigits: 2 });
      expect(Number(normalizeNumber(printed, locale))).toBe(cents / 100);
    });
    fc.assert(property, { seed: 1 });
  });

  it('names both readings of one that is ambiguous', () => {
    expect(() => normalizeNumber('1,234', 'en')).toThrow('1234 or 1.234');
  });

  it.each(['many', '1,2,3', '1.234.5', '12 34', ' '])('refuses “%s”', (typed) => {
    expect(() => normalizeNumber(typed, 'fr')).toThrow('Enter a number');
  });
});
