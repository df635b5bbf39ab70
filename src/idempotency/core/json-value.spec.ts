import { expect, it } from '@jest/globals';
import { toJson } from './json-value.js';

const cycle: any = {};
cycle.self = cycle;

it.each([
  [{ total: 1n }, '"total" is a bigint'],
  [[Infinity], '"0" is Infinity'],
  [{ load() {} }, '"load" is a function'],
  [new Set([1]), 'it is of the class Set'],
  [{ order: Promise.resolve() }, '"order" is of the class Promise'],
  [new Error('lost'), 'it is of the class Error'],
  [new Response('lost'), 'it is of the class Response'],
  [cycle, 'Converting circular structure to JSON'],
])('refuses %p, which JSON would lose', (value, cause) => {
  expect(() => toJson(value, 'The result')).toThrow(`The result can't be kept as JSON: ${cause}`);
});

it("takes instances, dates and bytes as JSON does, and counts the limit's bytes", () => {
  class Order {
    at = new Date(0);
    bytes = Buffer.of(1);
  }
  expect(toJson(new Order(), 'It')).toBe(JSON.stringify(new Order()));
  expect(toJson('é', 'It', 4)).toBe('"é"');
  expect(() => toJson('é', 'It', 3)).toThrow('It is 4 bytes; the limit is 3');
});
