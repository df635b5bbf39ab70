import pg from 'pg';
import { hasCode, SERIALIZATION_FAILURE } from './errors.js';
import { WAIT_TIMEOUT_MS, type Settings } from './options.js';
import { ClosablePool } from './pool/closable-pool.js';
import { joiningClient } from './pool/joining-client.js';
import { JoiningPool } from './pool/joining-pool.js';
import { migrate } from './schema.js';
import { Ambient } from './transaction/ambient.js';
import { Connections } from './transaction/connections.js';
import type { Scope } from './transaction/scope.js';
import { Transaction } from './transaction/transaction.js';

const OWN_CONNECTIONS = 4;
const SERIALIZATION_RETRIES = 10;

type Result<Row extends pg.QueryResultRow> = Promise<pg.QueryResult<Row>>;

/** The ledger's connections and transactions, as its tables use them. */
export class PgDatabase {
  /** Quoted, to go before a table's name. */
  readonly schema: string;
  readonly pool: JoiningPool;
  private readonly ambient = new Ambient();
  /** For the ledger's own statements, which must get through while transactions fill `pool`. */
  private readonly own: ClosablePool;
  private readonly spare: ClosablePool;
  private readonly connections: Connections;
  private migration?: Promise<void>;

  constructor(
    readonly given: pg.PoolConfig,
    private readonly settings: Settings,
  ) {
    const Client = joiningClient(this.ambient, given.Client as typeof pg.Client | undefined);
    const config = { keepAlive: true, allowExitOnIdle: true, ...given, Client };
    const connectionTimeoutMillis = given.connectionTimeoutMillis || WAIT_TIMEOUT_MS;
    this.schema = `"${settings.schema}"`;
    this.pool = new JoiningPool(config, this.ambient);
    this.spare = new ClosablePool({ ...config, min: 0, max: 1 });
    this.own = new ClosablePool({
      ...config,
      min: 0,
      max: OWN_CONNECTIONS,
      connectionTimeoutMillis,
      query_timeout: WAIT_TIMEOUT_MS,
    });
    for (const pool of [this.spare, this.own]) {
      // Applications prepare their connections in this event.
      pool.on('connect', (client) => this.pool.emit('connect', client));
    }
    this.connections = new Connections(this.pool, this.spare, connectionTimeoutMillis);
  }

  /** Resolves once the tables are there. Every method waits for it, and a failure is tried again. */
  ready(): Promise<void> {
    return (this.migration ??= this.outside(() => migrate(this.own, this.settings)).catch(
      (error: unknown) => {
        this.migration = undefined;
        throw error;
      },
    ));
  }

  /** Runs `work` in a transaction, or in a savepoint of the one in force. */
  async transaction<T>(work: () => PromiseLike<T>): Promise<T> {
    const outer = this.ambient.scope;
    const scope = await (outer ? outer.transaction.open(outer, 'work') : this.begin());
    let result: T;
    try {
      result = await this.ambient.run(scope, work);
    } catch (error) {
      await scope.transaction.rollback(scope);
      throw error;
    }
    await scope.transaction.commit(scope);
    return result;
  }

  /** Undefined outside a transaction. It never rejects. */
  transactionEnd(): Promise<void> | undefined {
    return this.ambient.scope?.transaction.ended;
  }

  /** Runs `work`, and all that it starts, with no transaction in force. */
  outside<T>(work: () => T | PromiseLike<T>): Promise<T> {
    return this.ambient.run(undefined, work);
  }

  /** In the transaction in force, which a failure leaves usable; or else by itself. */
  query<Row extends pg.QueryResultRow>(text: string, values?: unknown[]): Result<Row> {
    const { scope } = this.ambient;
    if (!scope) return this.queryOutside(text, values);
    const { transaction } = scope;
    return transaction.statement(scope, text, (session) => session.send<Row>(text, values));
  }

  /** As {@link query}, but it also works after the transaction has ended. */
  read<Row extends pg.QueryResultRow>(text: string, values?: unknown[]): Result<Row> {
    return this.ambient.scope?.inForce ? this.query(text, values) : this.queryOutside(text, values);
  }

  /** By itself, on a connection that no transaction can hold. */
  queryOutside<Row extends pg.QueryResultRow>(text: string, values?: unknown[]): Result<Row> {
    return this.outside(async () => {
      await this.ready();
      for (let retries = SERIALIZATION_RETRIES; ; retries--) {
        try {
          return await this.own.query<Row>(text, values);
        } catch (error) {
          // Only where the database's default level is stricter than read committed.
          if (retries === 0 || !hasCode(error, SERIALIZATION_FAILURE)) throw error;
        }
      }
    });
  }

  /** Undoes {@link close}: tests start one application after another on the same ledger. */
  open(): Promise<void> {
    for (const pool of [this.pool, this.spare, this.own]) pool.reopen();
    // They may have reset the database in between.
    this.migration = undefined;
    return this.ready();
  }

  async close(): Promise<void> {
    await this.outside(() => Promise.all([this.pool, this.spare, this.own].map((p) => p.close())));
  }

  private async begin(): Promise<Scope> {
    const refusal = this.pool.prisma.refusal();
    if (refusal) throw refusal;
    await this.ready();
    return Transaction.begin(await this.connections.acquire(), this.settings);
  }
}
