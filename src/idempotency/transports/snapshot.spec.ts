import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { restoreSnapshot, takeSnapshot } from './snapshot.js';

const again = (value: unknown): any => restoreSnapshot(takeSnapshot(value, 'It'));

it('gives any data back as it was', () => {
  const { data } = fc.letrec((tie) => ({
    data: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, true, 1.5, NaN, -Infinity, 'Date', 2n ** 70n, Buffer.of(0, 255)),
      fc.date({ noInvalidDate: true }),
      fc.array(tie('data'), { maxLength: 3 }),
      fc.array(tie('data'), { maxLength: 2 }).map((items) => new Set(items)),
      tie('data').map((item) => new Map([['name', item]])),
      fc.dictionary(fc.constantFrom('$type', '$value', '__proto__', '1', 'a'), tie('data'), {
        maxKeys: 3,
      }),
    ),
  }));
  const property = fc.property(data, (value) => void expect(again(value)).toEqual(value));
  fc.assert(property, { seed: 1, numRuns: 500 });
});

it('keeps entities that refer to each other', () => {
  const order = { unset: undefined, lines: [] as object[] };
  order.lines.push({ order }, { order });
  const restored = again({ first: {}, order }).order;
  expect(restored.lines[1].order).toBe(restored);
});

it('opens version 1, and no unknown one', () => {
  const stored =
    '{"version":1,"value":{"at":{"$type":"Date","$value":"2030-05-01T00:00:00.000Z"}}}';
  expect(takeSnapshot({ at: new Date('2030-05-01') }, 'It')).toBe(stored);
  expect(restoreSnapshot(stored)).toEqual({ at: new Date('2030-05-01') });
  expect(() => restoreSnapshot('{"version":2}')).toThrow('unknown version 2');
});

it('refuses a promise, and says whose it is', () => {
  expect(() => takeSnapshot({ order: Promise.resolve() }, 'The result')).toThrow(
    "The result can't be kept: it holds a promise",
  );
});
