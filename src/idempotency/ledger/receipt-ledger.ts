import type { IdempotencyStore } from '../ports/idempotency-store.js';
import type { KeySelector, RequestDigest, ScopedKey } from '../ports/model.js';
import type { OutboxTable } from '../ports/outbox-table.js';
import type { StoreDatabase } from '../ports/store-database.js';
import type { WorkTable } from '../ports/work-table.js';
import { ContextVariable, currentTask } from './async-context.js';
import { LedgerError, type Transaction } from './transaction.js';
import { UnitOfWork, type EndHook, type QueryOptions } from './unit-of-work.js';

/** Proof that a key's write committed, with its answer. It is flat, so that it maps to one row. */
export interface Receipt extends ScopedKey, RequestDigest {
  readonly status: number;
  /** Headers and body in the module's own versioned format, perhaps sealed. Keep it byte for byte. */
  readonly payload: Buffer;
  readonly createdAt: Date;
  readonly expiresAt: Date;
}

/** Whose a receipt is, and when it was made. */
export type ReceiptStamp = ScopedKey & Pick<Receipt, 'createdAt'>;

/** Picks the receipts of one key. */
export interface ReceiptSelector extends KeySelector {
  /** With `userId`, also picks those whose `userId` starts with this text: the key's steps. */
  readonly stepPrefix?: string;
}

/** The application that a ledger is started in. */
export interface LedgerHost {
  /** The instances of its providers and controllers. */
  readonly providers: readonly unknown[];
  readonly keyspace: string;
  logError(message: string): void;
}

const DEFAULT_MAX_WAIT_MS = 30_000;

/**
 * The host's database, as far as the module needs it to make a write commit at most once through
 * any crash. The module runs keyed work inside {@link transaction} and inserts its receipt there.
 *
 * This class carries the transaction to every query under it, and nests transactions. A ledger
 * adds how to begin one and how to keep receipts; on SQL, `SqlLedger` has the latter too. Check
 * yours with `describeLedgerContract` from `/testing`.
 */
export abstract class ReceiptLedger<T extends Transaction = Transaction> {
  /** Where messages wait. `Outbox` needs it. */
  declare readonly outbox?: OutboxTable;
  /** Where unfinished work is listed. Steps and workflows need it, and the outbox. */
  declare readonly work?: WorkTable;
  private readonly units = new ContextVariable<UnitOfWork<T>>();
  private readonly ends = new WeakMap<object, Promise<void>>();

  /** `maxWaitMs` is how long a query waits for an inner transaction that does nothing. */
  constructor(private readonly maxWaitMs = DEFAULT_MAX_WAIT_MS) {}

  get inTransaction(): boolean {
    return this.unit !== undefined;
  }

  /** Whether the current transaction has had a query, so that a read must join it to see its writes. */
  get hasBegun(): boolean {
    return this.unit?.hasBegun === true;
  }

  /** @internal The unit of work that the running code belongs to. */
  get unit(): UnitOfWork<T> | undefined {
    return this.units.get()?.current;
  }

  /**
   * Commits what `work` writes if it resolves, and undoes it if not. Inside another transaction it
   * is a savepoint. Nothing is sent to the database, and no connection held, before the first query.
   */
  async transaction<R>(work: () => PromiseLike<R>): Promise<R> {
    const outer = this.unit;
    const unit =
      (outer && (await outer.nest())) ?? UnitOfWork.outermost(() => this.begin(), this.maxWaitMs);
    let result: R;
    try {
      // Prisma's and Drizzle's queries start only when they are awaited, so that must be in here.
      result = await this.units.run(unit, async () => await work());
    } catch (error) {
      await unit.rollback();
      throw error;
    }
    await unit.commit();
    return result;
  }

  /** As {@link transaction}, but only inside one. */
  async savepoint<R>(work: () => PromiseLike<R>): Promise<R> {
    if (!this.inTransaction) throw new LedgerError('A savepoint needs a transaction.');
    return this.transaction(work);
  }

  /** Runs `work`, and all that it starts, outside the transaction: its queries commit by themselves. */
  outside<R>(work: () => R | PromiseLike<R>): Promise<R> {
    return this.leave(() => currentTask.run({}, async () => await work()));
  }

  /** As {@link outside}, for work that gives no promise. */
  leave<R>(work: () => R): R {
    return this.units.run(undefined, work);
  }

  /**
   * Tells the hook whether what is written here has committed for good, or is undone. The
   * transaction resolves after its hooks. Outside one, the hook is told `true` at once.
   */
  afterEnd(hook: EndHook): void {
    const { unit } = this;
    if (unit) unit.afterEnd(hook);
    else hook(true);
  }

  /** In a transaction, resolves once the outermost has ended, either way. Otherwise undefined. */
  transactionEnd(): Promise<void> | undefined {
    const root = this.unit?.root;
    if (!root) return undefined;
    const end = this.ends.get(root) ?? new Promise<void>((ended) => root.afterEnd(() => ended()));
    this.ends.set(root, end);
    return end;
  }

  /**
   * Inserts the receipt in the current transaction, replacing an expired one. A unique index must
   * decide this: it is the fence between two holders of one key. If there is a live one, give
   * false, or fail the commit with an error that {@link isLockTimeout} knows.
   */
  abstract insert(receipt: Receipt): Promise<boolean>;

  /** As {@link insert}, for several. After `false`, the transaction is rolled back. */
  async insertAll(receipts: readonly Receipt[]): Promise<boolean> {
    for (const receipt of receipts) if (!(await this.insert(receipt))) return false;
    return true;
  }

  /** The selected receipts that have not expired, in any order, as the current transaction sees them. */
  abstract find(selector: ReceiptSelector): Promise<Receipt[]>;

  /** As {@link find} for several keys, every user's. Override it to use one query and read no payloads. */
  async findStamps(tenantId: string, keys: readonly string[]): Promise<ReceiptStamp[]> {
    return (await Promise.all(keys.map((key) => this.find({ tenantId, key })))).flat();
  }

  /** Removes the selected receipts, in the current transaction. */
  abstract delete(selector: KeySelector): Promise<void>;

  /** Makes the selected receipts that have not expired do so at this time, in the current transaction. */
  async expire(selector: ReceiptSelector, expiresAt: Date): Promise<void> {
    for (const receipt of await this.find(selector)) {
      await this.delete(receipt);
      await this.insert({ ...receipt, expiresAt });
    }
  }

  /** Removes at most `limit` expired receipts and says how many. The module calls it on a timer. */
  abstract purge(limit: number): Promise<number>;

  /**
   * Whether an error means that a query lost to another transaction, which may be the other holder
   * of this key. Such a request is refused with 409, and nothing is stored.
   */
  abstract isLockTimeout(error: unknown): boolean;

  /** What `store: 'database'` needs, if the ledger is on PostgreSQL or MySQL. A rejection stops the boot. */
  storeDatabase?(): Promise<StoreDatabase>;

  /** In place of {@link storeDatabase}: a store of the ledger's own for `store: 'database'`. */
  openStore?(timeoutMs: number): Promise<IdempotencyStore>;

  /** @internal For `TestLedger`: whether the attempt is to die now that this step or undo has run. */
  crashesAfter?(name: string, kind: 'step' | 'undo'): boolean;

  /** Called when the application boots. A rejection stops the boot. */
  start?(host: LedgerHost): Promise<void>;

  /** Called last when the application shuts down. */
  stop?(): Promise<void>;

  /** Begins a transaction. It is called at the first query that {@link join}s one. */
  protected abstract begin(): T | Promise<T>;

  /**
   * @internal Whether the running code can't be matched with one of a library's open transactions.
   * Code that serves no request or message can't be told apart from other such code.
   */
  protected isAmbiguous(open: readonly unknown[]): boolean {
    return open.length > (this.unit || currentTask.get() ? 1 : 0);
  }

  /** Runs a query on the current transaction, in its turn; or `alone`, if there is none. */
  protected join<R>(
    query: (transaction: T) => R | Promise<R>,
    alone: () => Promise<R>,
    options?: QueryOptions,
  ): Promise<R> {
    return this.unit?.query(query, alone, options) ?? alone();
  }
}
