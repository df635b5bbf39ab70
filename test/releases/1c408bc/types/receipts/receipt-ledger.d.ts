import type { KeySelector, RequestDigest, ScopedKey } from '../core/model.js';
/** Proof that a key's write committed, with its answer. It is flat, so that it maps to one row. */
export interface Receipt extends ScopedKey, RequestDigest {
  readonly status: number;
  /** Headers and body in the module's own versioned format, perhaps sealed. Keep it byte for byte. */
  readonly payload: Buffer;
  readonly createdAt: Date;
  readonly expiresAt: Date;
}
/**
 * The host's database, as far as the module needs it to make a write commit at most once through
 * any crash. The module runs each keyed route inside {@link transaction} and inserts its receipt
 * there, so both commit or neither does. Pass an implementation as the `receipts` option, and
 * check it with `describeLedgerContract` from `/testing`.
 */
export declare abstract class ReceiptLedger {
  /**
   * Runs `work` in one transaction, which every query made under it joins (carry it in an
   * `AsyncLocalStorage`). Commits if `work` resolves; rolls back and rethrows if it rejects.
   * A write that the work makes after a rollback must fail, not commit by itself.
   */
  abstract transaction<T>(work: () => Promise<T>): Promise<T>;
  /**
   * Inserts the receipt in the current transaction, replacing an expired one. False if its tenant,
   * user and key have a live receipt. A unique index must decide this: it is the fence between two
   * holders of one key.
   */
  abstract insert(receipt: Receipt): Promise<boolean>;
  /** The selected receipts that are committed and have not expired, in any order. */
  abstract find(selector: KeySelector): Promise<Receipt[]>;
  /** Removes the selected receipts, in the current transaction. */
  abstract delete(selector: KeySelector): Promise<void>;
  /** Removes at most `limit` expired receipts and says how many. The module calls it on a timer. */
  abstract purge(limit: number): Promise<number>;
  /**
   * Whether an error means that a query gave up waiting for another transaction's lock, which may
   * be the other holder of this key. Such a request is refused with 409, and nothing is stored.
   */
  abstract isLockTimeout(error: unknown): boolean;
}
