import type { KeySelector, RequestDigest, ScopedKey } from './model.js';
import type { OutboxTable } from './outbox-table.js';
import type { StoreDatabase } from './store-database.js';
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
  /** Where messages wait, written in this ledger's transactions. `Outbox` needs it. */
  readonly outbox?: OutboxTable;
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
  /**
   * The selected receipts that have not expired, in any order. Outside a transaction it sees only
   * committed ones; inside one it should use that one's connection.
   */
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
  /** What `store: 'database'` needs, if the ledger is on PostgreSQL. A rejection stops the boot. */
  storeDatabase?(): Promise<StoreDatabase>;
  /**
   * Runs `work` in a savepoint of the current transaction: if it rejects, its own writes are undone
   * and the transaction goes on. Calls that overlap must take turns. Without this member, a nested
   * `run` that fails fails the whole transaction.
   */
  savepoint?<T>(work: () => Promise<T>): Promise<T>;
  /**
   * Undefined outside a transaction. Inside one, the same promise on every call, which resolves
   * once the outermost has ended, either way. With it, `run` can join a transaction of the host's own.
   */
  transactionEnd?(): Promise<void> | undefined;
}
