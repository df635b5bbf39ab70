import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { HEAD_BYTES, RecordReader, writeLabel } from '../../src/idempotency/stores/redis/record.js';
import { patternsRunBy, SEEDED, textsOf, unboundedOf } from './support.js';

const text = textsOf(' ', '\n', '\0', '%', '%0020', '{', 'a', 'é', '\ud800', '\udc00');
const bytes = (length?: number) =>
  fc.uint8Array({ minLength: length, maxLength: length ?? 40 }).map((array) => Buffer.from(array));
const records = fc.record({
  userId: text,
  request: fc.record({ method: text, path: text, fingerprint: text }),
  answer: fc.record({ status: fc.integer({ min: 100, max: 599 }), payload: bytes() }),
  rest: bytes(HEAD_BYTES - 3),
});
type Parts = typeof records extends fc.Arbitrary<infer Value> ? Value : never;

function write({ userId, request, answer, rest }: Parts) {
  const start = Buffer.of(1, answer.status >> 8, answer.status & 0xff);
  return Buffer.concat([start, rest, Buffer.from(writeLabel(userId, request)), answer.payload]);
}

describe('a Redis record', () => {
  it('gives back whatever was written', () => {
    const property = fc.property(records, (parts) => {
      const { userId, request, answer } = new RecordReader(write(parts));
      expect({ userId, request, answer, rest: parts.rest }).toEqual(parts);
    });
    fc.assert(property, SEEDED);
  });

  it('is refused if it is cut off before the end of its label', () => {
    const property = fc.property(records, fc.nat(), (parts, length) => {
      const whole = write(parts);
      const cut = whole.subarray(0, length % (whole.length - parts.answer.payload.length));
      expect(() => new RecordReader(cut)).toThrow(/^a record in Redis /);
    });
    fc.assert(property, { ...SEEDED, numRuns: 500 });
  });

  it('is read or refused, whichever byte is changed', () => {
    const property = fc.property(records, fc.nat(), fc.nat(255), (parts, index, byte) => {
      const changed = write(parts);
      changed[index % changed.length] = byte;
      try {
        return new RecordReader(changed).toRecord('tenant', 'key').key === 'key';
      } catch (error) {
        return (error as Error).message.startsWith('a record in Redis ');
      }
    });
    fc.assert(property, SEEDED);
  });

  it('is written and read without backtracking', () => {
    const patterns = patternsRunBy((parts) => new RecordReader(write(parts)), records);
    expect(unboundedOf(patterns)).toEqual([]);
  });
});
