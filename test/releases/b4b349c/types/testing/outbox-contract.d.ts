import type { ReceiptLedger } from '../ports/receipt-ledger.js';
import { type ContractRunner } from './contract-runner.js';
/** What {@link describeOutboxContract} needs. */
export interface OutboxContractOptions extends ContractRunner {
  /** Called for each test. Its outbox need not be empty, and the tests leave messages in it. */
  readonly createLedger: () => ReceiptLedger | Promise<ReceiptLedger>;
}
/**
 * Declares the tests that the `outbox` of a `ReceiptLedger` must pass, in Jest, Vitest or
 * `node:test`. Run them on the real database: they race its transactions.
 *
 * @example
 * describeOutboxContract('MyLedger', { createLedger: () => new MyLedger(pool) });
 */
export declare function describeOutboxContract(name: string, options: OutboxContractOptions): void;
