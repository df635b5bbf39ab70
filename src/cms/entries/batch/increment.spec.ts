import { describe, expect, it } from '@jest/globals';
import { add } from './increment.js';

describe('add', () => {
  it.each([
    [0.1, 0.2, 0.3],
    [0.3, -0.1, 0.2],
    [19.99, -19.99, 0],
    [-0.05, -1.1, -1.15],
    [1e21, 1e21, 2e21],
    [1e-7, 2e-7, 3e-7],
    [2 ** 53 - 2, 1, 2 ** 53 - 1],
  ])('gives %d + %d as %d', (a, b, sum) => {
    expect(add(a, b)).toBe(sum);
  });

  it.each([
    [2 ** 53, 1],
    [1e308, 1e308],
  ])('marks %d + %d, which a double would change', (a, b) => {
    expect(add(a, b)).toBe(Infinity);
  });
});
