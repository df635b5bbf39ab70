import type { ReceiptLedger } from '../ledger/receipt-ledger.js';
import { resolveRunner, type ContractRunner } from './contract-runner.js';
import { OUTBOX_CASES } from './outbox-cases.js';
import { OUTBOX_GROUP_CASES } from './outbox-group-cases.js';
import { OutboxProbe } from './outbox-probe.js';
import { WORK_CASES, WorkProbe } from './work-cases.js';

/** What {@link describeOutboxContract} needs. */
export interface OutboxContractOptions extends ContractRunner {
  /** Called for each test. Its outbox need not be empty, and the tests leave messages in it. */
  readonly createLedger: () => ReceiptLedger | Promise<ReceiptLedger>;
  /** False for a ledger that has no `work`, which leaves out the tests of that. */
  readonly work?: boolean;
}

/**
 * Declares the tests that the `outbox` and `work` of a `ReceiptLedger` must pass, in Jest, Vitest or
 * `node:test`. Run them on the real database: they race its transactions.
 *
 * @example
 * describeOutboxContract('MyLedger', { createLedger: () => new MyLedger(pool) });
 */
export function describeOutboxContract(name: string, options: OutboxContractOptions): void {
  const { describe, it } = resolveRunner(options);
  describe(`${name} as an OutboxTable`, () => {
    for (const [title, check] of Object.entries({ ...OUTBOX_CASES, ...OUTBOX_GROUP_CASES })) {
      it(title, async () => check(new OutboxProbe(await options.createLedger())));
    }
  });
  if (options.work === false) return;
  describe(`${name} as a WorkTable`, () => {
    for (const [title, check] of Object.entries(WORK_CASES)) {
      it(title, async () => check(new WorkProbe(await options.createLedger())));
    }
  });
}
