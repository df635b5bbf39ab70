import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { AnswerCodec } from '../../src/idempotency/core/answer-codec.js';
import { Keyring } from '../../src/idempotency/core/keyring.js';
import { SEEDED, textsOf } from './support.js';

const id = { tenantId: 'tenant', userId: 'user', key: 'key' };
const codec = new AnswerCodec(new Keyring(['s'.repeat(32)]), false);

const bytes = fc.uint8Array({ maxLength: 40 }).map((array) => Buffer.from(array));
/** What Node lets a header hold. */
const header = fc.tuple(
  fc.stringMatching(/^[a-z0-9!#$%&'*+.^_`|~-]{1,12}$/),
  textsOf(':', ' ', '\t', 'a', 'é', '\xff').filter((value) => /^[\t -~\x80-\xff]*$/.test(value)),
);
const content = fc.record({ headers: fc.array(header, { maxLength: 4 }), body: bytes });
const RUNS = { ...SEEDED, numRuns: 500 };

describe('a stored answer', () => {
  it('gives back whatever was written, sealed or not', () => {
    const property = fc.property(content, fc.boolean(), (content, secret) => {
      const stored = codec.encode(id, { status: 201, content }, secret);
      expect(codec.decode(id, stored)).toEqual({ kind: 'kept', content, secret });
    });
    fc.assert(property, RUNS);
  });

  it('is never larger than its payload, or else is not kept or unreadable, whatever the bytes', () => {
    const kinds = new Set<string>();
    const start = fc.tuple(fc.constantFrom(1, 1, 1, 0, 2), fc.nat(7), fc.nat(20));
    const payloads = fc.oneof(
      bytes,
      fc
        .tuple(start, bytes)
        .map(([[version, flags, length], rest]) =>
          Buffer.concat([Buffer.of(version, flags, 0, 0, 0, length), rest]),
        ),
    );
    const property = fc.property(payloads, (payload) => {
      const decoded = codec.decode(id, { status: 201, payload });
      kinds.add(decoded.kind);
      if (decoded.kind !== 'kept') return true;
      const { headers, body } = decoded.content;
      return headers.length + body.length < payload.length;
    });
    fc.assert(property, SEEDED);
    expect([...kinds].sort()).toEqual(['kept', 'not_kept', 'unreadable']);
  });

  it('gives no other content, whichever byte of a sealed one is changed', () => {
    const change = fc.tuple(fc.nat(), fc.integer({ min: 1, max: 255 }));
    const property = fc.property(content, change, (content, [index, bits]) => {
      const { payload } = codec.encode(id, { status: 201, content }, true);
      payload[index % payload.length]! ^= bits;
      return codec.decode(id, { status: 201, payload }).kind !== 'kept';
    });
    fc.assert(property, RUNS);
  });
});
