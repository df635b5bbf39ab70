import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { idOf, keyNameOf } from './owner.js';

const piece = fc.constantFrom('\x1f', '[1,', '"', '""', ',', ']', 'a', '\\', '\ud800');
const text = fc.array(piece, { minLength: 1, maxLength: 8 }).map((pieces) => pieces.join(''));
const name = fc.record(
  {
    tenantId: fc.constant('tenant'),
    userId: fc.oneof(text, fc.constant('')),
    scope: text,
    operation: text,
    step: text,
  },
  { requiredKeys: ['tenantId', 'userId'] },
);

it('gives every name back whole, so that no two meet', () => {
  const property = fc.property(name, (each) => {
    expect(keyNameOf(idOf(each, 'K'))).toEqual({ ...each });
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

it('keeps version 1 as it is stored', () => {
  const user = { tenantId: 'tenant', userId: 'alice' };
  expect(idOf(user, 'K').userId).toBe('alice');
  expect(idOf({ ...user, operation: 'RUN pay', step: 'charge' }, 'K').userId).toBe(
    '\x1f[1,"alice","","RUN pay","charge"]',
  );
});
