import type { ReceiptLedger } from '../ports/receipt-ledger.js';
import { type ContractRunner } from './contract-runner.js';
import { type LedgerProbes } from './ledger-host-cases.js';
/** What {@link describeLedgerContract} needs. */
export interface LedgerContractOptions extends ContractRunner {
  /** Called for each test. The ledger need not be empty, but its expired receipts get purged. */
  readonly createLedger: () => ReceiptLedger | Promise<ReceiptLedger>;
  /** Gives the id of a new tenant, where receipts must refer to one. By default, a random UUID. */
  readonly createTenant?: () => string | Promise<string>;
  /**
   * Adds the tests that the application's own queries join the transaction, and that a real lock
   * time-out is recognised. One of them lasts as long as that time-out.
   */
  readonly probes?: LedgerProbes;
  /** After which a test fails, in a runner that would wait for ever. Default 120,000. */
  readonly timeoutMs?: number;
}
/**
 * Declares the tests that every `ReceiptLedger` must pass, in Jest, Vitest or `node:test`.
 * Run them on the real database: they race its transactions.
 *
 * @example
 * describeLedgerContract('MySqlLedger', { createLedger: () => new MySqlLedger(pool) });
 */
export declare function describeLedgerContract(name: string, options: LedgerContractOptions): void;
