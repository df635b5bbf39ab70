import { AsyncResource } from 'node:async_hooks';
import { currentTask } from '../async-context.js';
import type { SqlConnection, SqlTransaction } from '../sql/sql-transaction.js';
import type { SqlStatement } from '../sql/sql.js';
import { LedgerError } from '../transaction.js';
import type { EndHook, UnitOfWork } from '../unit-of-work.js';

export type SqlUnit<Connection extends SqlConnection = SqlConnection> = UnitOfWork<
  SqlTransaction<Connection>
>;

/** A real connection that the application has taken from the pool, outside the ledger's transactions. */
export interface PlainClient {
  /** Whether its present holder has set something that another connection would lack. */
  hasSessionState: boolean;
  /** The task that sent its last query outside the ledger's transactions. */
  readonly task: object | undefined;
  /** Called when the application's own transaction on it ends. */
  readonly endHooks: EndHook[];
  /** Sends a statement of the ledger's in the application's own transaction, in the order of calls. */
  interpose(statement: SqlStatement): Promise<unknown>;
}

/** The ledger, as its pool and clients see it. */
export class Joinable<Connection extends SqlConnection = SqlConnection> {
  /** The clients that are in a transaction of the application's own, outside any of the ledger's. */
  readonly plainTransactions = new Set<PlainClient>();
  /** How many applications have started the ledger and not yet stopped it. */
  applications = 0;
  private readonly origin = new AsyncResource('OncewardLedger');

  constructor(
    private readonly ledger: { readonly unit: unknown },
    readonly lockTimeoutMs: number,
  ) {}

  get unit(): SqlUnit<Connection> | undefined {
    return this.ledger.unit as SqlUnit<Connection> | undefined;
  }

  /** Runs `work` with nothing of the current request in its context. */
  detached<T>(work: () => T): T {
    return this.origin.runInAsyncScope(work);
  }

  endPlainTransaction(client: PlainClient, committed: boolean): void {
    if (!this.plainTransactions.delete(client)) return;
    for (const hook of client.endHooks.splice(0)) hook(committed);
  }

  /** The queries of a client from before the transaction move to that one's connection. */
  assertCanJoin(client: PlainClient): void {
    const isBusy = this.plainTransactions.has(client);
    if (!isBusy && !client.hasSessionState) return;
    const reason = isBusy ? 'is in a transaction of its own' : 'has settings or locks of its own';
    throw new LedgerError(
      `This client was taken before the ledger's transaction began and ${reason}, so its queries ` +
        "can't join. Take the client inside the work, or run them in ledger.outside().",
    );
  }

  /** The transactions that the running code's libraries have open. A pool can't see whose they are. */
  libraryTransactions(): (PlainClient | SqlUnit<Connection>)[] {
    const { unit } = this;
    if (!unit) return [...this.plainTransactions].filter(({ task }) => task === currentTask.get());
    const { open } = unit.scheduler;
    const inner = open
      .slice(open.indexOf(unit) + 1)
      .filter(({ sharedSince }) => sharedSince < Infinity);
    return inner.filter((one) => one.isWithin(unit) && !inner.some(({ parent }) => parent === one));
  }
}
