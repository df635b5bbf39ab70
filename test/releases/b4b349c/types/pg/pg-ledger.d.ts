import type pg from 'pg';
import type { KeySelector } from '../ports/model.js';
import type { OutboxTable } from '../ports/outbox-table.js';
import type { Receipt, ReceiptLedger } from '../ports/receipt-ledger.js';
import type { StoreDatabase } from '../ports/store-database.js';
import { type PgLedgerOptions } from './options.js';
/**
 * A ledger in PostgreSQL, with a pool for the application. Whatever goes through that pool during
 * keyed work joins the key's transaction; at other times it is a plain pool.
 *
 * @example
 * const ledger = new PgLedger({ connectionString });
 * IdempotencyModule.forRoot({ receipts: ledger });
 */
export declare class PgLedger implements ReceiptLedger {
  /** For pg, Drizzle, Kysely and Prisma. */
  readonly pool: pg.Pool;
  /** For TypeORM's `driver` option: `pg`, with {@link pool} as its only pool. */
  readonly driver: object;
  /** The table behind `Outbox`, which is what an application uses. */
  readonly outbox: OutboxTable;
  private readonly database;
  private readonly receipts;
  /** It connects at the first query. */
  constructor(config?: pg.PoolConfig, options?: PgLedgerOptions);
  /** The SQL that makes or updates the ledger's tables. It can be run any number of times. */
  static sql(schema?: string): string;
  /** Runs `work` in a transaction that its queries join, or in a savepoint of the one in force. */
  transaction<T>(work: () => PromiseLike<T>): Promise<T>;
  /** Runs `work` in a savepoint of the transaction in force. A rejection undoes only its writes. */
  savepoint<T>(work: () => PromiseLike<T>): Promise<T>;
  /** In a transaction, resolves once the outermost has ended, either way. Otherwise undefined. */
  transactionEnd(): Promise<void> | undefined;
  /** Runs `work` outside the transaction in force: its queries commit by themselves. */
  outside<T>(work: () => T | PromiseLike<T>): Promise<T>;
  /**
   * Keeps a Prisma client from merging the queries of different transactions, and returns it.
   * The module does this at boot for each client that is a provider or a provider's property.
   */
  adoptPrisma<Client extends object>(client: Client): Client;
  /** Closes idle connections now, and others as they are released. The module calls it last. */
  close(): Promise<void>;
  insert(receipt: Receipt): Promise<boolean>;
  find(selector: KeySelector): Promise<Receipt[]>;
  delete(selector: KeySelector): Promise<void>;
  purge(limit: number): Promise<number>;
  isLockTimeout(error: unknown): boolean;
  storeDatabase(): Promise<StoreDatabase>;
}
