import type { IdempotencyStore } from '../ports/idempotency-store.js';
import { type ContractRunner } from './contract-runner.js';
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
export declare function describeStoreContract(name: string, options: StoreContractOptions): void;
