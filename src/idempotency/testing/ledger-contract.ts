import { randomUUID } from 'node:crypto';
import { withTimeout } from '../core/timeout.js';
import type { ReceiptLedger } from '../ledger/receipt-ledger.js';
import { resolveRunner, type ContractRunner } from './contract-runner.js';
import { LEDGER_CASES } from './ledger-cases.js';
import { hostCases, type LedgerProbes } from './ledger-host-cases.js';
import { LedgerProbe } from './ledger-probe.js';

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
export function describeLedgerContract(name: string, options: LedgerContractOptions): void {
  const { describe, it } = resolveRunner(options);
  const { createLedger, createTenant = randomUUID, probes, timeoutMs = 120_000 } = options;
  const cases = { ...LEDGER_CASES, ...(probes && hostCases(probes)) };
  describe(`${name} as a ReceiptLedger`, () => {
    for (const [title, check] of Object.entries(cases)) {
      it(title, async () => {
        const ledger = await createLedger();
        const probe = new LedgerProbe(ledger, await createTenant(), await createTenant());
        const checked = check(probe);
        await withTimeout(Promise.allSettled([checked]), timeoutMs);
        await checked;
      });
    }
  });
}
