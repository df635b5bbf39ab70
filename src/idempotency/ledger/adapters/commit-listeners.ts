import { bound } from '../async-context.js';
import type { LedgerHost, ReceiptLedger } from '../receipt-ledger.js';

/**
 * In the ledger's transaction, a library's `COMMIT` only ends a savepoint. This holds the listeners
 * to that commit back until the real one, and drops them after a rollback.
 */
export class CommitListeners {
  constructor(
    private readonly ledger: ReceiptLedger,
    private readonly host: LedgerHost,
  ) {}

  /**
   * Resolves once `listener` has run or been dropped. Outside a transaction it does nothing, and
   * gives nothing. A nested transaction of the library's shares the fate of the one around it.
   */
  delay(listener: () => unknown, isNested: boolean): Promise<void> | undefined {
    const { ledger, host } = this;
    const { unit } = ledger;
    if (!unit) return undefined;
    return new Promise((resolve) => {
      const hook = async (committed: boolean): Promise<void> => {
        try {
          if (committed) await ledger.outside(listener);
        } catch (error) {
          host.logError(`A listener to a library's commit failed: ${String(error)}`);
        }
        resolve();
      };
      (isNested ? ledger : unit).afterEnd(bound(hook));
    });
  }
}
