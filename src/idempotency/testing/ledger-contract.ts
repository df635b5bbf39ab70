import { randomUUID } from 'node:crypto';
import type { ReceiptLedger } from '../ports/receipt-ledger.js';
import { resolveRunner, type ContractRunner } from './contract-runner.js';
import { LEDGER_CASES, LedgerProbe } from './ledger-cases.js';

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
export function describeLedgerContract(name: string, options: LedgerContractOptions): void {
  const { describe, it } = resolveRunner(options);
  const { createLedger, createTenant = randomUUID } = options;
  describe(`${name} as a ReceiptLedger`, () => {
    for (const [title, check] of Object.entries(LEDGER_CASES)) {
      it(title, async () => {
        const ledger = await createLedger();
        await check(new LedgerProbe(ledger, await createTenant(), await createTenant()));
      });
    }
  });
}
