import { describe, expect, it } from '@jest/globals';
import { problemWith } from './field-values.js';

describe('numbers in a form', () => {
  it.each(['number', 'json'] as const)('are not rounded on their way from a %s field', (type) => {
    expect(problemWith(type, '9007199254740993')).toMatch(/not be kept as written/);
    expect(problemWith(type, '6.02e23')).toBeUndefined();
  });
});
