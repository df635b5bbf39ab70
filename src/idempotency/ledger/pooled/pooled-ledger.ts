import { objectsAmong } from '../adapters/clients.js';
import type { LedgerHost } from '../receipt-ledger.js';
import { SqlLedger, type SqlLedgerOptions } from '../sql/sql-ledger.js';
import type { SqlConnection } from '../sql/sql-transaction.js';
import type { SqlStatement } from '../sql/sql.js';
import { LedgerError } from '../transaction.js';
import type { EndHook } from '../unit-of-work.js';
import { Joinable } from './joinable.js';
import type { PooledSettings } from './options.js';

const WHICH_TRANSACTION =
  "Outbox.add can't tell which of your library's open transactions the message belongs to. " +
  "Use ledger.transaction() in place of the library's, or add the message in ledger.outside().";

/** An SQL ledger that gives the application a pool, whose queries join the ledger's transactions. */
export abstract class PooledLedger<Connection extends SqlConnection> extends SqlLedger {
  protected readonly joinable: Joinable<Connection>;
  private migration?: Promise<void>;

  constructor(options: SqlLedgerOptions, { lockTimeoutMs, idleTimeoutMs }: PooledSettings) {
    super({ ...options, maxWaitMs: idleTimeoutMs / 2 });
    this.joinable = new Joinable(this, lockTimeoutMs);
  }

  /** Closes the ledger's connections. The module calls it last. */
  abstract close(): Promise<void>;

  /** Inside a library's own transaction, the hook follows that one. */
  override afterEnd(hook: EndHook): void {
    const open = this.joinable.libraryTransactions();
    const [only] = open;
    if (!only || this.isAmbiguous(open)) super.afterEnd(hook);
    else if ('endHooks' in only) only.endHooks.push(hook);
    else only.afterEnd(hook);
  }

  override async start(host: LedgerHost): Promise<void> {
    this.joinable.applications++;
    // Tests start one application after another on one ledger, and reset the database in between.
    this.migration = undefined;
    await this.boot(objectsAmong(host.providers.filter((provider) => provider !== this)), host);
  }

  override async stop(): Promise<void> {
    const { joinable } = this;
    joinable.applications = Math.max(0, joinable.applications - 1);
    if (joinable.applications === 0) await this.close();
  }

  /** Checks the database, and the application's clients, which are among `objects`. */
  protected abstract boot(objects: object[], host: LedgerHost): Promise<void>;

  /** Makes or updates the tables. */
  protected abstract migrate(): Promise<void>;

  /** Resolves once the tables are there. A failure is tried again by the next call. */
  protected ready(): Promise<void> {
    return (this.migration ??= this.migrate().catch((error: unknown) => {
      this.migration = undefined;
      throw error;
    }));
  }

  /** A message that is added inside a library's own transaction shares that one's fate. */
  protected override async addMessage(statement: SqlStatement): Promise<void> {
    const open = this.joinable.libraryTransactions();
    const [only] = open;
    if (!only) return this.write(statement);
    if (this.isAmbiguous(open)) throw new LedgerError(WHICH_TRANSACTION);
    if ('endHooks' in only) await only.interpose(statement);
    else await this.write(statement, only);
  }
}
