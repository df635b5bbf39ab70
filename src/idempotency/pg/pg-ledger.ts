import type pg from 'pg';
import type { KeySelector } from '../ports/model.js';
import { LIFECYCLE, type LedgerLifecycle } from '../ports/ledger-lifecycle.js';
import type { OutboxTable } from '../ports/outbox-table.js';
import type { Receipt, ReceiptLedger } from '../ports/receipt-ledger.js';
import type { StoreDatabase } from '../ports/store-database.js';
import { PgDatabase } from './database.js';
import { isContention, PgLedgerError } from './errors.js';
import { resolveSettings, type PgLedgerOptions } from './options.js';
import { PgOutboxTable } from './pg-outbox-table.js';
import { driverFor } from './pool/driver.js';
import { ReceiptTable } from './receipt-table.js';
import { schemaSql } from './schema.js';
import { storeDatabaseOf } from './store-database.js';

/**
 * A ledger in PostgreSQL, with a pool for the application. Whatever goes through that pool during
 * keyed work joins the key's transaction; at other times it is a plain pool.
 *
 * @example
 * const ledger = new PgLedger({ connectionString });
 * IdempotencyModule.forRoot({ receipts: ledger });
 */
export class PgLedger implements ReceiptLedger {
  /** For pg, Drizzle, Kysely and Prisma. */
  readonly pool: pg.Pool;
  /** For TypeORM's `driver` option: `pg`, with {@link pool} as its only pool. */
  readonly driver: object;
  /** The table behind `Outbox`, which is what an application uses. */
  readonly outbox: OutboxTable;
  private readonly database: PgDatabase;
  private readonly receipts: ReceiptTable;

  /** @internal */
  readonly [LIFECYCLE]: LedgerLifecycle = {
    start: (providers) => {
      this.database.pool.prisma.discover(providers);
      this.database.pool.retain();
      return this.database.open();
    },
    stop: async () => {
      if (this.database.pool.letGo()) await this.close();
    },
  };

  /** It connects at the first query. */
  constructor(config: pg.PoolConfig = {}, options: PgLedgerOptions = {}) {
    this.database = new PgDatabase(config, resolveSettings(config, options));
    this.receipts = new ReceiptTable(this.database);
    this.outbox = new PgOutboxTable(
      async (sql, values) => (await this.database.query(sql, values)).rows,
      `${this.database.schema}.outbox`,
    );
    this.pool = this.database.pool;
    this.driver = driverFor(this.pool);
  }

  /** The SQL that makes or updates the ledger's tables. It can be run any number of times. */
  static sql(schema?: string): string {
    return schemaSql(resolveSettings({}, { schema }).schema);
  }

  /** Runs `work` in a transaction that its queries join, or in a savepoint of the one in force. */
  transaction<T>(work: () => PromiseLike<T>): Promise<T> {
    return this.database.transaction(work);
  }

  /** Runs `work` in a savepoint of the transaction in force. A rejection undoes only its writes. */
  async savepoint<T>(work: () => PromiseLike<T>): Promise<T> {
    if (!this.transactionEnd()) throw new PgLedgerError('A savepoint needs a transaction.');
    return this.database.transaction(work);
  }

  /** In a transaction, resolves once the outermost has ended, either way. Otherwise undefined. */
  transactionEnd(): Promise<void> | undefined {
    return this.database.transactionEnd();
  }

  /** Runs `work` outside the transaction in force: its queries commit by themselves. */
  outside<T>(work: () => T | PromiseLike<T>): Promise<T> {
    return this.database.outside(work);
  }

  /**
   * Keeps a Prisma client from merging the queries of different transactions, and returns it.
   * The module does this at boot for each client that is a provider or a provider's property.
   */
  adoptPrisma<Client extends object>(client: Client): Client {
    this.database.pool.prisma.adopt(client);
    return client;
  }

  /** Closes idle connections now, and others as they are released. The module calls it last. */
  close(): Promise<void> {
    return this.database.close();
  }

  insert(receipt: Receipt): Promise<boolean> {
    return this.receipts.insert(receipt);
  }

  find(selector: KeySelector): Promise<Receipt[]> {
    return this.receipts.find(selector);
  }

  delete(selector: KeySelector): Promise<void> {
    return this.receipts.delete(selector);
  }

  purge(limit: number): Promise<number> {
    return this.receipts.purge(limit);
  }

  isLockTimeout(error: unknown): boolean {
    return isContention(error);
  }

  storeDatabase(): Promise<StoreDatabase> {
    return storeDatabaseOf(this.database, this.receipts.table);
  }
}
