import { bound } from '../async-context.js';
import type { LedgerHost, ReceiptLedger } from '../receipt-ledger.js';
import type { EndHook } from '../unit-of-work.js';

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
    const { ledger } = this;
    const { unit } = ledger;
    if (!unit) return undefined;
    return new Promise((resolve) => {
      const hook = async (committed: boolean): Promise<void> => {
        if (committed) await this.call(listener);
        resolve();
      };
      (isNested ? ledger : unit).afterEnd(bound(hook));
    });
  }

  /**
   * In a transaction, gives a way to listen for the end of the present unit of work, even once that
   * is past. Nobody waits for such a listener.
   */
  ofPresentUnit(): ((listener: EndHook) => void) | undefined {
    const { unit } = this.ledger;
    if (!unit) return undefined;
    return (listener) =>
      void unit.afterEnd(bound((committed) => void this.call(() => listener(committed))));
  }

  private async call(listener: () => unknown): Promise<void> {
    try {
      await this.ledger.outside(listener);
    } catch (error) {
      this.host.logError(`A listener to a library's commit failed: ${String(error)}`);
    }
  }
}
