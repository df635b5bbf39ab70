import pg from 'pg';
import type { StoreDatabase } from '../../ports/store-database.js';
import type { WorkTable } from '../../ports/work-table.js';
import { hasCode } from '../driver-errors.js';
import { OWN_CONNECTIONS, WAIT_TIMEOUT_MS } from '../pooled/options.js';
import { PooledLedger } from '../pooled/pooled-ledger.js';
import type { LedgerHost, Receipt, ReceiptSelector } from '../receipt-ledger.js';
import { canMatch, pastPrefix } from '../sql/sql-ledger.js';
import type { SqlRunner } from '../sql/sql-outbox-table.js';
import type { SqlConnection } from '../sql/sql-transaction.js';
import type { SqlResult, SqlStatement } from '../sql/sql.js';
import { POSTGRES } from './dialect.js';
import { isContention, SERIALIZATION_FAILURE } from './errors.js';
import { callOf } from './functions.js';
import { joiningClient } from './joining-client.js';
import { ClosablePool, JoiningPool } from './joining-pool.js';
import { Libraries } from './libraries.js';
import { resolveSettings, type PgLedgerOptions, type Settings } from './options.js';
import { PgConnection, resultOf } from './pg-connection.js';
import { claimSchema, migrate, schemaSql } from './schema.js';
import { TransactionPool } from './transaction-pool.js';
import { PgWorkTable } from './work-table.js';

const SERIALIZATION_RETRIES = 10;

/**
 * A ledger in PostgreSQL, with a pool for the application. Whatever goes through that pool during
 * keyed work joins the key's transaction; at other times it is a plain pool.
 *
 * @example
 * const ledger = new PgLedger({ connectionString });
 * IdempotencyModule.forRoot({ receipts: ledger });
 */
export class PgLedger extends PooledLedger<PgConnection> {
  /** For pg, Drizzle, Kysely, Knex and Prisma. */
  readonly pool: pg.Pool;
  /** For TypeORM's `driver` option and Sequelize's `dialectModule`: `pg`, on {@link pool}. */
  readonly driver: object;
  private readonly settings: Settings;
  private readonly joining: JoiningPool;
  /** For the ledger's own statements, which must get through while transactions fill `pool`. */
  private readonly own: ClosablePool;
  private readonly spare: ClosablePool;
  private readonly transactions: TransactionPool;
  private readonly libraries: Libraries;
  /** The pools of the database store, which are not the application's clients. */
  private readonly storePools = new WeakSet<object>();

  /** It connects at the first query. */
  constructor(
    private readonly config: pg.PoolConfig = {},
    options: PgLedgerOptions = {},
  ) {
    const settings = resolveSettings(config, options);
    const tablePrefix = `"${settings.schema}".`;
    super({ dialect: POSTGRES, tablePrefix }, settings);
    this.settings = settings;

    const { joinable } = this;
    const connectionTimeoutMillis = config.connectionTimeoutMillis || WAIT_TIMEOUT_MS;
    const plainConfig = { keepAlive: true, allowExitOnIdle: true, ...config };
    const Client = joiningClient(joinable, config.Client as typeof pg.Client | undefined);
    this.pool = this.joining = new JoiningPool({ ...plainConfig, Client }, joinable);
    this.libraries = new Libraries(this, this.joining, config);
    this.driver = this.libraries.driver;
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

  /** For MikroORM's `onPoolCreated`: makes its pool hand out the clients of {@link pool}. */
  adoptPool(pool: pg.Pool): void {
    this.libraries.adoptPool(pool);
  }

  /** Closes idle connections now, and others as they are released. The module calls it last. */
  async close(): Promise<void> {
    await Promise.all([this.joining, this.spare, this.own].map((pool) => pool.close()));
  }

  /** A Prisma client that was not adopted could send this one's queries from outside it. */
  override transaction<R>(work: () => PromiseLike<R>): Promise<R> {
    const refusal = this.joining.prisma.refusal();
    return refusal ? Promise.reject(refusal) : super.transaction(work);
  }

  /** Nearly every key is new, and a function finds that out for less than it costs to plan the query. */
  override async find(selector: ReceiptSelector): Promise<Receipt[]> {
    if (!canMatch(selector)) return [];
    const sql = `select where "${this.settings.schema}".has_receipts($1, $2)`;
    const parameters = [selector.tenantId, selector.key];
    const { rows } = await this.query({ sql, parameters }, 'look-up');
    return rows.length > 0 ? super.find(selector) : [];
  }

  override async insertAll(receipts: readonly Receipt[]): Promise<boolean> {
    if (!this.defersChecks) return super.insertAll(receipts);
    for (const receipt of receipts) {
      const { tenantId, key, userId, method, path, fingerprint, status, payload } = receipt;
      const times = [secondsOf(receipt.createdAt), secondsOf(receipt.expiresAt)];
      const row = [tenantId, key, userId, method, path, fingerprint, status, payload, ...times];
      await this.deferCall('add_receipt', row);
    }
    return true;
  }

  override async expire(selector: ReceiptSelector, expiresAt: Date): Promise<void> {
    const { tenantId, key, userId, stepPrefix } = selector;
    if (userId === undefined) return super.expire(selector, expiresAt);
    const parameters = [
      tenantId,
      key,
      userId,
      stepPrefix,
      stepPrefix && pastPrefix(stepPrefix),
      secondsOf(expiresAt),
    ];
    await (this.deferCall('expire_receipts', parameters) ?? super.expire(selector, expiresAt));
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

  protected override createWork(runner: SqlRunner, name: string): WorkTable {
    return new PgWorkTable(runner, name, (...call) => this.deferCall(...call));
  }

  protected isContention(error: unknown): boolean {
    return isContention(error);
  }

  protected async boot(objects: object[], host: LedgerHost): Promise<void> {
    for (const pool of [this.joining, this.spare, this.own]) pool.reopen();
    await this.ready();
    await claimSchema(this.own, this.settings.schema, host.keyspace);
    await this.libraries.start(
      objects.filter((object) => !this.storePools.has(object)),
      host,
    );
  }

  protected migrate(): Promise<void> {
    return migrate(this.own, this.settings);
  }

  private deferCall(name: string, parameters: unknown[]): Promise<true> | undefined {
    if (!this.defersChecks) return undefined;
    return this.write(callOf(`"${this.settings.schema}".${name}`, parameters)).then(() => true);
  }

  /** Applications prepare their connections in the `connect` event of the pool that they know. */
  private prepareConnectionsOf(pool: pg.Pool): pg.Pool {
    return pool.on('connect', (client) => this.pool.emit('connect', client));
  }
}

function secondsOf(date: Date): number {
  return date.getTime() / 1000;
}
