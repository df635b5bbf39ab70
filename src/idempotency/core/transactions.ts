import { AsyncResource } from 'node:async_hooks';
import { scopeOf, type ScopedKey } from '../ports/model.js';
import type { ReceiptLedger } from '../ports/receipt-ledger.js';
import type { Lease } from './lease.js';
import type { Unit, Units } from './units.js';

/** PostgreSQL's `in_failed_sql_transaction`. */
const FAILED_TRANSACTION = '25P02';

/** The work returned as if all were well, but something in it had doomed its transaction. */
export class TransactionAborted extends Error {
  override readonly name = 'TransactionAborted';

  constructor(reason: string, options?: ErrorOptions) {
    super(`nothing was committed, because ${reason}`, options);
  }
}

/** Rejecting is the only way to make a ledger roll back. */
const ROLLBACK = new Error('The transaction of keyed work is rolled back');

/** An outermost transaction, as the keyed work that joins it sees it. */
export class Transaction {
  ended = false;
  /** Set when joined work failed and could not be undone alone. */
  failure?: Error;
  /** Keys that stay claimed until the end, each with what then finishes or releases it. */
  readonly leases = new Map<Lease, () => Promise<void>>();
  /** Resolves once they have been finished or released. */
  settled?: Promise<unknown>;
  /** Joined work, which must not be cut in two by the commit. */
  readonly joined: Promise<unknown>[] = [];
}

/** Runs work in the ledger's transactions, and work inside that work in the same one. */
export class Transactions {
  private readonly ofHost = new WeakMap<Promise<void>, Transaction>();
  private readonly held = new Map<string, { lease: Lease; transaction: Transaction }>();
  private readonly origin = new AsyncResource('IdempotencyTransactions');

  constructor(
    private readonly ledger: ReceiptLedger,
    readonly units: Units,
  ) {}

  /** The open transaction that work begun here joins: the module's own, or the host's. */
  current(): Transaction | undefined {
    const own = this.units.current?.transaction;
    const end = this.ledger.transactionEnd?.();
    if (this.ledger.transactionEnd && !end) return undefined;
    const outer = own ?? (end && (this.ofHost.get(end) ?? this.adopt(end)));
    if (!outer?.ended) return outer;
    throw new Error(
      'Keyed work was started under a transaction that has ended. Await it inside that ' +
        'transaction, or add a message to the outbox to do it afterwards.',
    );
  }

  /** Commits what `work` wrote if it gives a value, and undoes it if it gives none or rejects. */
  async run<T>(unit: Unit, work: () => Promise<T | undefined>): Promise<T | undefined> {
    const outer = this.current();
    const transaction = outer ?? new Transaction();
    const enter = (): Promise<T> =>
      this.units.enter({ ...unit, transaction }, async () => {
        const value = await work();
        if (value === undefined) throw ROLLBACK;
        if (outer) return value;
        for (const joined of transaction.joined) await joined;
        if (transaction.failure) throw transaction.failure;
        return value;
      });
    try {
      return await (outer ? this.join(outer, enter) : this.begin(transaction, enter));
    } catch (error) {
      if (error === ROLLBACK) return undefined;
      throw explained(error);
    }
  }

  /** Runs `work` in the async context of the boot, which has no transaction of any kind. */
  outside<T>(work: () => T): T {
    return this.origin.runInAsyncScope(work);
  }

  /** Keeps a key claimed until the transaction has ended. `settle` must not reject. */
  holdUntilEnd(transaction: Transaction, lease: Lease, settle: () => Promise<void>): void {
    const scope = scopeOf(lease.id);
    this.held.set(scope, { lease, transaction });
    transaction.leases.set(lease, async () => {
      await this.outside(settle);
      if (this.held.get(scope)?.lease === lease) this.held.delete(scope);
    });
    // It may have rolled back while this work ran.
    if (transaction.ended) void this.end(transaction);
  }

  /** The lease that `outer` has on a key, or the wait for an ended transaction to let go of it. */
  leaseOf(id: ScopedKey, outer: Transaction | undefined): Lease | Promise<unknown> | undefined {
    const held = this.held.size > 0 ? this.held.get(scopeOf(id)) : undefined;
    return held?.transaction === outer ? held?.lease : held?.transaction.settled;
  }

  private async begin<T>(transaction: Transaction, work: () => Promise<T>): Promise<T> {
    try {
      return await this.ledger.transaction(work);
    } finally {
      transaction.ended = true;
      if (transaction.leases.size > 0) await this.end(transaction);
    }
  }

  private join<T>(outer: Transaction, work: () => Promise<T>): Promise<T> {
    if (this.ledger.savepoint) return this.ledger.savepoint(work);
    return work().catch((error: unknown) => {
      outer.failure ??= new TransactionAborted(
        'work inside it failed, and the ledger has no savepoint() to undo that alone',
      );
      throw error;
    });
  }

  private adopt(end: Promise<void>): Transaction {
    const transaction = new Transaction();
    this.ofHost.set(end, transaction);
    void end.then(() => {
      transaction.ended = true;
      return this.end(transaction);
    });
    return transaction;
  }

  private end(transaction: Transaction): Promise<unknown> {
    const settling = Array.from(transaction.leases.values(), (settle) => settle());
    transaction.leases.clear();
    return (transaction.settled = Promise.all([transaction.settled, ...settling]));
  }
}

/** A query failed and its error was caught: the database is well, and a retry would fare no better. */
function explained(error: unknown): unknown {
  const { code, cause } = Object(error) as { code?: unknown; cause?: { code?: unknown } };
  if (code !== FAILED_TRANSACTION && cause?.code !== FAILED_TRANSACTION) return error;
  return new TransactionAborted('a query in its transaction failed and the error was caught', {
    cause: error,
  });
}
