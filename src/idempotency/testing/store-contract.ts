import type { IdempotencyStore } from '../ports/idempotency-store.js';
import { resolveRunner, type ContractRunner } from './contract-runner.js';
import { ADMIN_CASES } from './store-admin-cases.js';
import { HOLDING_CASES } from './store-holding-cases.js';
import { StoreProbe } from './store-probe.js';

/** What {@link describeStoreContract} needs. */
export interface StoreContractOptions extends ContractRunner {
  /** Called for each test, which closes the store afterwards. The store need not be empty. */
  readonly createStore: () => IdempotencyStore | Promise<IdempotencyStore>;
}

/**
 * Declares the tests that every `IdempotencyStore` must pass, in Jest, Vitest or `node:test`.
 * Each works in a tenant of its own, and removes that tenant's keys.
 *
 * @example
 * describeStoreContract('DynamoStore', { createStore: () => new DynamoStore(table) });
 */
export function describeStoreContract(name: string, options: StoreContractOptions): void {
  const { describe, it } = resolveRunner(options);
  describe(`${name} as an IdempotencyStore`, () => {
    for (const [title, check] of Object.entries({ ...HOLDING_CASES, ...ADMIN_CASES })) {
      it(title, async () => {
        const probe = new StoreProbe(await options.createStore());
        try {
          await check(probe);
          await probe.store.deleteTenant(probe.tenantId);
        } finally {
          await probe.store.close();
        }
      });
    }
  });
}
