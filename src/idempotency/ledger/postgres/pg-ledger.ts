import { AsyncResource } from 'node:async_hooks';
import pg from 'pg';
import type { StoreDatabase } from '../../ports/store-database.js';
import { assertPoolIsUsed, objectsAmong, select } from '../adapters/clients.js';
import { isPrismaClient } from '../adapters/prisma.js';
import { CommitSubscribers, driverFor, isDataSource } from '../adapters/typeorm.js';
import { currentTask } from '../async-context.js';
import type { LedgerHost } from '../receipt-ledger.js';
import { SqlLedger } from '../sql/sql-ledger.js';
import type { SqlConnection, SqlTransaction } from '../sql/sql-transaction.js';
import type { SqlResult, SqlStatement } from '../sql/sql.js';
import { LedgerError } from '../transaction.js';
import type { EndHook, UnitOfWork } from '../unit-of-work.js';
import { POSTGRES } from './dialect.js';
import { hasCode, isContention, SERIALIZATION_FAILURE } from './errors.js';
import type { Joinable, JoiningClient } from './joinable.js';
import { joiningClient } from './joining-client.js';
import { ClosablePool, JoiningPool } from './joining-pool.js';
import {
  resolveSettings,
  WAIT_TIMEOUT_MS,
  type PgLedgerOptions,
  type Settings,
} from './options.js';
import { PgConnection, resultOf, type PgUnit } from './pg-connection.js';
import { claimSchema, migrate, schemaSql } from './schema.js';
import { TransactionPool } from './transaction-pool.js';

const OWN_CONNECTIONS = 4;
const SERIALIZATION_RETRIES = 10;

const WHICH_TRANSACTION =
  "Outbox.add can't tell which of your library's open transactions the message belongs to. " +
  "Use ledger.transaction() in place of the library's, or add the message in ledger.outside().";

/**
 * A ledger in PostgreSQL, with a pool for the application. Whatever goes through that pool during
 * keyed work joins the key's transaction; at other times it is a plain pool.
 *
 * @example
 * const ledger = new PgLedger({ connectionString });
 * IdempotencyModule.forRoot({ receipts: ledger });
 */
export class PgLedger extends SqlLedger {
  /** For pg, Drizzle, Kysely and Prisma. */
  readonly pool: pg.Pool;
  /** For TypeORM's `driver` option: `pg`, with {@link pool} as its only pool. */
  readonly driver: object;
  private readonly settings: Settings;
  private readonly joining: JoiningPool;
  /** For the ledger's own statements, which must get through while transactions fill `pool`. */
  private readonly own: ClosablePool;
  private readonly spare: ClosablePool;
  private readonly transactions: TransactionPool;
  private readonly plainTransactions = new Set<JoiningClient>();
  private readonly subscribers = new CommitSubscribers(this);
  /** The pools of the database store, which are not the application's clients. */
  private readonly storePools = new WeakSet<object>();
  private migration?: Promise<void>;

  /** It connects at the first query. */
  constructor(
    private readonly config: pg.PoolConfig = {},
    options: PgLedgerOptions = {},
  ) {
    const settings = resolveSettings(config, options);
    const tablePrefix = `"${settings.schema}".`;
    super({ dialect: POSTGRES, tablePrefix, maxWaitMs: settings.idleTimeoutMs / 2 });
    this.settings = settings;

    const joinable = this.asJoinable();
    const connectionTimeoutMillis = config.connectionTimeoutMillis || WAIT_TIMEOUT_MS;
    const plainConfig = { keepAlive: true, allowExitOnIdle: true, ...config };
    const Client = joiningClient(joinable, config.Client as typeof pg.Client | undefined);
    this.pool = this.joining = new JoiningPool({ ...plainConfig, Client }, joinable);
    this.driver = driverFor(this.pool);
    this.spare = new ClosablePool({ ...plainConfig, Client, min: 0, max: 1 });
    this.own = new ClosablePool({
      ...plainConfig,
      min: 0,
      max: OWN_CONNECTIONS,
      connectionTimeoutMillis,
      query_timeout: WAIT_TIMEOUT_MS,
    });
    for (const pool of [this.spare, this.own]) this.prepareConnectionsOf(pool);
    this.transactions = new TransactionPool(this.joining, this.spare, connectionTimeoutMillis);
  }

  /** The SQL that makes or updates the ledger's tables. It can be run any number of times. */
  static sql(schema?: string): string {
    return schemaSql(resolveSettings({}, { schema }).schema);
  }

  /**
   * Keeps a Prisma client from merging the queries of different transactions, and returns it.
   * The module does this at boot for each client that is a provider or a provider's property.
   */
  adoptPrisma<Client extends object>(client: Client): Client {
    this.joining.prisma.adopt(client);
    return client;
  }

  /** Closes idle connections now, and others as they are released. The module calls it last. */
  async close(): Promise<void> {
    await Promise.all([this.joining, this.spare, this.own].map((pool) => pool.close()));
  }

  /** Inside a library's own transaction, the hook follows that one. */
  override afterEnd(hook: EndHook): void {
    const [only, another] = this.libraryTransactions();
    if (!only || another || (!this.unit && !currentTask.get())) super.afterEnd(hook);
    else if ('endHooks' in only) only.endHooks.push(hook);
    else only.afterEnd(hook);
  }

  /** A Prisma client that was not adopted could send this one's queries from outside it. */
  override transaction<R>(work: () => PromiseLike<R>): Promise<R> {
    const refusal = this.joining.prisma.refusal();
    return refusal ? Promise.reject(refusal) : super.transaction(work);
  }

  override async start(host: LedgerHost): Promise<void> {
    const objects = objectsAmong(host.providers.filter((provider) => provider !== this)).filter(
      (object) => !this.storePools.has(object),
    );
    this.joining.prisma.discover(select(objects, isPrismaClient));
    for (const dataSource of select(objects, isDataSource)) {
      if (dataSource.options.driver === this.driver) this.subscribers.adopt(dataSource, host);
    }
    this.joining.applications++;
    // Tests start one application after another on one ledger, and reset the database in between.
    for (const pool of [this.joining, this.spare, this.own]) pool.reopen();
    this.migration = undefined;
    await this.ready();
    await claimSchema(this.own, this.settings.schema, host.keyspace);
    await assertPoolIsUsed(objects, this);
  }

  override async stop(): Promise<void> {
    this.joining.applications = Math.max(0, this.joining.applications - 1);
    if (this.joining.applications === 0) await this.close();
  }

  override async storeDatabase(): Promise<StoreDatabase> {
    await this.ready();
    const schema = `"${this.settings.schema}"`;
    return {
      keysTable: `${schema}.keys`,
      receiptsTable: `${schema}.receipts`,
      createPool: (limits) => {
        const pool = new pg.Pool({ allowExitOnIdle: true, ...this.config, min: 0, ...limits });
        this.storePools.add(pool);
        return this.prepareConnectionsOf(pool);
      },
    };
  }

  protected async connect(): Promise<SqlConnection> {
    await this.ready();
    return new PgConnection(await this.transactions.acquire(), this.settings);
  }

  protected async queryAlone({ sql, parameters }: SqlStatement): Promise<SqlResult> {
    await this.ready();
    for (let retries = SERIALIZATION_RETRIES; ; retries--) {
      try {
        return resultOf(await this.own.query(sql, [...parameters]));
      } catch (error) {
        // Only where the database's default level is stricter than read committed.
        if (retries === 0 || !hasCode(error, SERIALIZATION_FAILURE)) throw error;
      }
    }
  }

  protected isContention(error: unknown): boolean {
    return isContention(error);
  }

  /** A message that is added inside a library's own transaction shares that one's fate. */
  protected override async addMessage(statement: SqlStatement): Promise<void> {
    const [only, another] = this.libraryTransactions();
    if (!only) return this.write(statement);
    // Code that serves no request or message can't be told apart from other such code.
    if (another || (!this.unit && !currentTask.get())) throw new LedgerError(WHICH_TRANSACTION);
    if ('endHooks' in only) await only.interpose(statement.sql, [...statement.parameters]);
    else await this.write(statement, only);
  }

  /** The transactions that the running code's libraries have open. A pool can't see whose they are. */
  private libraryTransactions(): (JoiningClient | UnitOfWork<SqlTransaction>)[] {
    const { unit } = this;
    if (!unit) return [...this.plainTransactions].filter(({ task }) => task === currentTask.get());
    const { open } = unit.scheduler;
    const inner = open
      .slice(open.indexOf(unit) + 1)
      .filter(({ sharedSince }) => sharedSince < Infinity);
    return inner.filter((one) => one.isWithin(unit) && !inner.some(({ parent }) => parent === one));
  }

  /** Resolves once the tables are there. A failure is tried again by the next call. */
  private ready(): Promise<void> {
    return (this.migration ??= migrate(this.own, this.settings).catch((error: unknown) => {
      this.migration = undefined;
      throw error;
    }));
  }

  /** Applications prepare their connections in the `connect` event of the pool that they know. */
  private prepareConnectionsOf(pool: pg.Pool): pg.Pool {
    return pool.on('connect', (client) => this.pool.emit('connect', client));
  }

  private asJoinable(): Joinable {
    const origin = new AsyncResource('PgLedger');
    const currentUnit = (): PgUnit | undefined => this.unit as PgUnit | undefined;
    return {
      get unit() {
        return currentUnit();
      },
      lockTimeoutMs: this.settings.lockTimeoutMs,
      plainTransactions: this.plainTransactions,
      detached: (work) => origin.runInAsyncScope(work),
    };
  }
}
