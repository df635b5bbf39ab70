import type { PoolOptions } from 'mysql2';
import type { Pool } from 'mysql2/promise';
import type { StoreDatabase } from '../../ports/store-database.js';
import { assertPoolIsUsed, select } from '../adapters/clients.js';
import { CommitListeners } from '../adapters/commit-listeners.js';
import { adoptDataSources, isDataSource } from '../adapters/typeorm.js';
import { OWN_CONNECTIONS } from '../pooled/options.js';
import { PooledLedger } from '../pooled/pooled-ledger.js';
import type { LedgerHost, Receipt } from '../receipt-ledger.js';
import { selected } from '../sql/sql-ledger.js';
import type { SqlRunner } from '../sql/sql-outbox-table.js';
import type { SqlConnection } from '../sql/sql-transaction.js';
import { joined, sql, type Sql, type SqlResult, type SqlStatement } from '../sql/sql.js';
import { MYSQL } from './dialect.js';
import { isContention } from './errors.js';
import { JoiningPool } from './joining-pool.js';
import { CURES, driverFor } from './libraries.js';
import { MySqlConnection, prepareSession, type Session } from './mysql-connection.js';
import { resolveSettings, type MySqlLedgerOptions, type Settings } from './options.js';
import { MySqlOutboxTable, placeInGroups } from './outbox-table.js';
import { discard, OwnPool, SessionPool, storePool, type OwnStatement } from './pools.js';
import { assertTransactional, claimTables, migrate, schemaSql, storedFunctions } from './schema.js';

/**
 * A ledger in MySQL or MariaDB, with a pool for the application. Whatever goes through that pool
 * during keyed work joins the key's transaction; at other times it is a plain pool.
 *
 * @example
 * const ledger = new MySqlLedger({ uri });
 * IdempotencyModule.forRoot({ receipts: ledger });
 */
export class MySqlLedger extends PooledLedger<MySqlConnection> {
  /** As `mysql2/promise` gives it, for that and for Drizzle. Kysely takes its member `pool`. */
  readonly pool: Pool;
  /** For TypeORM's `driver` option: `mysql2`, with {@link pool} as its only pool. */
  readonly driver: object;
  private readonly settings: Settings;
  private readonly joining: JoiningPool;
  /** MySQL has no settings that end with a transaction, so transactions have connections of their own. */
  private readonly transactions: SessionPool<Session>;
  private readonly own: OwnPool;

  /** It connects at the first query. */
  constructor(
    private readonly config: PoolOptions,
    options: MySqlLedgerOptions = {},
  ) {
    const settings = resolveSettings(config, options);
    super({ dialect: MYSQL, tablePrefix: settings.tablePrefix }, settings);
    this.settings = settings;
    this.joining = new JoiningPool(config, this.joinable, settings.tablePrefix);
    this.pool = this.joining.promise();
    this.driver = driverFor(this.joining, config);
    this.own = new OwnPool(config, this.detached, OWN_CONNECTIONS, settings.lockTimeoutMs);
    this.transactions = new SessionPool(
      config,
      this.detached,
      (connection) => prepareSession(connection, settings),
      // Applications prepare their connections in this event of the pool that they know.
      (pool) =>
        pool.on('connection', (connection) => this.joining.announce('connection', connection)),
    );
  }

  /** The SQL that makes or updates the ledger's tables. It can be run any number of times. */
  static sql(tablePrefix?: string): string {
    return schemaSql(resolveSettings({}, { tablePrefix }).tablePrefix);
  }

  /** Closes all connections. A later query opens a new one. The module calls it last. */
  async close(): Promise<void> {
    await Promise.all([this.joining, this.transactions, this.own].map((pool) => pool.close()));
  }

  override async purge(limit: number): Promise<number> {
    const { receipts } = this;
    const purge = sql`delete ${receipts} from (${this.expired(MYSQL.rowId, limit)}) as expired
      straight_join ${receipts} force index (primary) using (${MYSQL.rowId})`;
    return Number((await this.query(purge, 'write')).numAffectedRows);
  }

  override async storeDatabase(): Promise<StoreDatabase> {
    await this.ready();
    const { tablePrefix } = this.settings;
    return {
      dialect: 'mysql',
      keysTable: `${tablePrefix}keys`,
      receiptsTable: `${tablePrefix}receipts`,
      createPool: (limits) => storePool(this.config, this.detached, limits),
    };
  }

  protected async boot(objects: object[], host: LedgerHost): Promise<void> {
    const { joining, driver, settings } = this;
    await this.ready();
    await assertTransactional(this.rows, settings);
    await claimTables(this.rows, settings.tablePrefix, host.keyspace);
    joining.storedFunctions = await storedFunctions(this.rows);
    await adoptDataSources(select(objects, isDataSource), driver, new CommitListeners(this, host));
    const owns = (given: unknown): boolean =>
      [this.pool, joining, driver].includes(given as object) || joining.has(given);
    await assertPoolIsUsed(objects, { database: 'MySQL', pool: joining, owns, cures: CURES });
  }

  protected migrate(): Promise<void> {
    return migrate(this.rows, this.settings);
  }

  protected async connect(): Promise<SqlConnection> {
    await this.ready();
    for (;;) {
      const [client, session] = await this.transactions.checkOut();
      // The server closes an idle connection after the same time as an idle transaction.
      if (performance.now() - session.releasedAt > this.settings.idleTimeoutMs / 2) discard(client);
      else return new MySqlConnection(client, session, this.settings);
    }
  }

  protected async queryAlone(statement: SqlStatement): Promise<SqlResult> {
    await this.ready();
    return this.own.run([statement, ...placeInGroups([statement], this.settings.tablePrefix)]);
  }

  protected isContention(error: unknown): boolean {
    return isContention(error);
  }

  /** MySQL's upsert can't say whether it has left a live row alone. An expired one is seldom in the way. */
  protected override async insertUnlessLive(
    rows: Sql,
    receipts: readonly Receipt[],
  ): Promise<boolean> {
    const insert: OwnStatement = {
      ...sql`insert into ${this.receipts} ${rows}`.compile(MYSQL),
      mayCollide: true,
    };
    if ((await this.query(insert, 'write')).numAffectedRows) return true;
    const theirs = joined(
      receipts.map((receipt) => sql`(${selected(receipt)})`),
      ' or ',
    );
    await this.query(
      sql`delete ${this.receipts} from ${this.receipts} force index (primary)
      where (${theirs}) and expires_at <= ${MYSQL.time.now()}`,
      'write',
    );
    return Boolean((await this.query(insert, 'write')).numAffectedRows);
  }

  protected override createOutbox(runner: SqlRunner, name: string): MySqlOutboxTable {
    return new MySqlOutboxTable(runner, name, async (statements) => {
      await this.ready();
      return this.own.run(statements.map((statement) => statement.compile(MYSQL)));
    });
  }

  private readonly detached = <T>(work: () => T): T => this.joinable.detached(work);

  private readonly rows = async (statement: Sql): Promise<Record<string, string>[]> =>
    (await this.own.run([statement.compile(MYSQL)])).rows as Record<string, string>[];
}
