import type { ReceiptLedger } from '../receipts/receipt-ledger.js';
import { type ContractRunner } from './contract-runner.js';
/** What {@link describeLedgerContract} needs. */
export interface LedgerContractOptions extends ContractRunner {
  /** Called for each test. The ledger need not be empty, but its expired receipts get purged. */
  readonly createLedger: () => ReceiptLedger | Promise<ReceiptLedger>;
  /** Gives the id of a new tenant, where receipts must refer to one. By default, a random UUID. */
  readonly createTenant?: () => string | Promise<string>;
}
/**
 * Declares the tests that every `ReceiptLedger` must pass, in Jest, Vitest or `node:test`.
 * Run them on the real database: they race its transactions.
 *
 * @example
 * describeLedgerContract('PgLedger', { createLedger: () => new PgLedger(pool) });
 */
export declare function describeLedgerContract(name: string, options: LedgerContractOptions): void;
