import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { readKey } from '../../src/idempotency/core/key.js';
import { preferredWait } from '../../src/idempotency/transports/attempts.js';
import { patternsRunBy, SEEDED, textsOf, unboundedOf } from './support.js';

/** Node gives a header's bytes as Latin-1. */
const asSent = (text: string) => Buffer.from(text).toString('latin1');

describe('the key header', () => {
  const value = textsOf('"', '\\', '\\"', 'a', ' ', ',', '\t', 'é', '\x85', 'k'.repeat(200));
  const anyBytes = fc.uint8Array().map((array) => Buffer.from(array).toString('latin1'));
  const headers = fc.array(fc.oneof(value.map(asSent), anyBytes), { maxLength: 2 });

  it('gives the same key bare, quoted and sent twice', () => {
    const keys = fc
      .string({ unit: 'binary', minLength: 1, maxLength: 255, size: 'max' })
      .filter((key) => !/^"|\p{Cc}/u.test(key));
    const property = fc.property(keys, (key) => {
      const quoted = `"${key.replace(/["\\]/g, '\\$&')}"`;
      for (const sent of [[key], [quoted], [quoted, key]]) {
        expect(readKey(sent.map(asSent))).toEqual({ kind: 'key', key });
      }
    });
    fc.assert(property, { ...SEEDED, numRuns: 200 });
  });

  it('gives a key that every store can hold, none, or a refusal, whatever the bytes', () => {
    const outcomes = new Set<string>();
    const property = fc.property(headers, (sent) => {
      const reading = readKey(sent);
      outcomes.add(reading.kind === 'bad' ? reading.code : reading.kind);
      return reading.kind !== 'key' || /^[^\p{Cc}\p{Surrogate}]{1,255}$/u.test(reading.key);
    });
    fc.assert(property, SEEDED);
    expect([...outcomes].sort()).toEqual(['key', 'key_invalid', 'key_too_long', 'none']);
  });

  it('is read without backtracking', () => {
    const quoted = value.map((text) => [`"${asSent(text)}"`]);
    expect(unboundedOf(patternsRunBy(readKey, fc.oneof(headers, quoted)))).toEqual([]);
  });
});

describe('Prefer', () => {
  const waitOf = (prefer: string) => preferredWait({ headers: { prefer } })?.ms ?? 0;
  const texts = textsOf('wait', 'wait=', '=', ',', ';', '"', ' ', '0', '5', '9'.repeat(400), '-');

  it('gives the wait that stands among other preferences', () => {
    const others = fc.array(
      fc.constantFrom('respond-async', 'return=minimal', 'await=9', 'a;wait=9'),
    );
    const forms = fc.constantFrom('wait=%', 'WAIT = %', 'wait="%"', 'wait=%; a=b');
    const property = fc.property(
      others,
      forms,
      fc.nat(60),
      others,
      (before, form, seconds, after) => {
        const prefer = [...before, form.replace('%', String(seconds)), ...after].join(' , ');
        expect(waitOf(prefer)).toBe(Math.min(seconds, 30) * 1000);
      },
    );
    fc.assert(property, SEEDED);
  });

  it('gives whole seconds up to 30, whatever the text', () => {
    const property = fc.property(texts, (prefer) => {
      const seconds = waitOf(prefer) / 1000;
      return Number.isInteger(seconds) && seconds >= 0 && seconds <= 30;
    });
    fc.assert(property, SEEDED);
  });

  it('is read without backtracking', () => {
    // A try starts only at a comma and can't pass the next, so it is enough to check one.
    const tries = patternsRunBy(waitOf, texts).map(({ source, flags }) => ({
      source: source.replace('(?:^|,)', '^'),
      flags,
    }));
    expect(unboundedOf(tries)).toEqual([]);
  });
});
