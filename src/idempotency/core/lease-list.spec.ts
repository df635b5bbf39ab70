import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import type { Attempt } from './attempt.js';
import { LeaseList } from './lease-list.js';
import { Lease } from './lease.js';

it('holds what a Set would, after any changes', () => {
  const change = fc.tuple(fc.constantFrom('add' as const, 'delete' as const), fc.nat(4));
  const property = fc.property(fc.array(change, { maxLength: 40 }), (changes) => {
    const leases = [...'abcde'].map((owner) => new Lease({ lockTtlMs: 3 } as Attempt, owner, 0));
    const [list, set] = [new LeaseList(), new Set<Lease>()];
    for (const [method, index] of changes) {
      list[method](leases[index]);
      set[method](leases[index]);
      expect(leases.map((one) => list.has(one))).toEqual(leases.map((one) => set.has(one)));
      expect(list.all()).toHaveLength(set.size);
    }
  });
  fc.assert(property, { seed: 1 });
});
