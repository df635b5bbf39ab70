import pg from 'pg';
import { assertPoolIsUsed, refuseOwnSettings, select, type Pooled } from '../adapters/clients.js';
import { CommitListeners } from '../adapters/commit-listeners.js';
import { adoptEntityManager, isMikroOrm } from '../adapters/mikro-orm.js';
import { isPrisma8Client, isPrismaClient } from '../adapters/prisma.js';
import { adoptSequelize, isSequelize, type SequelizeConnection } from '../adapters/sequelize.js';
import { adoptDataSources, isDataSource } from '../adapters/typeorm.js';
import type { LedgerHost, ReceiptLedger } from '../receipt-ledger.js';
import { LedgerError } from '../transaction.js';
import type { JoiningPool } from './joining-pool.js';

/** What TypeORM uses of a pool. */
type DriverPool = Pick<pg.Pool, 'connect' | 'query' | 'on' | 'end'>;

const CURES: Pooled['cures'] = {
  driver: "Use ledger.pool in place of pg's own pool or client.",
  Drizzle: 'Make Drizzle with drizzle(ledger.pool).',
  Knex: 'Give Knex 3.3 or later connectionPool: ledger.pool in place of its connection.',
  Kysely: 'Give Kysely new PostgresDialect({ pool: ledger.pool }).',
  MikroORM:
    'Give MikroORM 7 driverOptions: { onPoolCreated: (pool) => ledger.adoptPool(pool) }, which MikroORM 6 ignores.',
  Prisma: 'Give Prisma the adapter new PrismaPg(ledger.pool).',
  Sequelize: 'Give Sequelize dialectModule: ledger.driver in place of its address.',
  TypeORM: 'Give TypeORM driver: ledger.driver in place of its address.',
};

/** Puts the libraries that don't simply take a `pg.Pool` on the ledger's, and checks them all at boot. */
export class Libraries {
  /** `pg` as TypeORM and Sequelize load it, but leading to the ledger's database. */
  readonly driver: object;
  /** MikroORM makes its pool at its first query, which may come before or after the boot. */
  private hasAdoptedPool = false;
  private adoptManagers?: () => void;

  constructor(
    private readonly ledger: ReceiptLedger,
    private readonly pool: JoiningPool,
    private readonly config: pg.PoolConfig,
  ) {
    const { defaults, types } = pg;
    this.driver = { Pool: poolView(pool), Client: this.bootClient(), defaults, types };
  }

  /** Makes a library's own pool hand out the ledger's clients. */
  adoptPool(own: pg.Pool): void {
    refuseOwnSettings('MikroORM', { database: own.options.database }, new pg.Client(this.config));
    own.connect = this.connectorWith(own.options.types) as never;
    // Its own `query` would wait for ever for `connect` to call back.
    own.query = queryWithTypes(this.pool, own.options.types) as never;
    this.hasAdoptedPool = true;
    this.adoptManagers?.();
  }

  async start(objects: readonly object[], host: LedgerHost): Promise<void> {
    const { pool, driver } = this;
    if (select(objects, isPrisma8Client).length > 0) {
      throw new LedgerError(
        "PgLedger doesn't support Prisma 8, whose client hides which pool it uses. " +
          'Use Prisma 7, with new PrismaPg(ledger.pool).',
      );
    }
    pool.prisma.discover(select(objects, isPrismaClient));
    const listeners = new CommitListeners(this.ledger, host);
    await adoptDataSources(select(objects, isDataSource), driver, listeners);
    for (const sequelize of select(objects, isSequelize)) {
      if (sequelize.options.dialectModule !== driver) continue;
      const manager = sequelize.connectionManager;
      const types = { getTypeParser: manager.getTypeParser.bind(manager) };
      await adoptSequelize(sequelize, this.connectorWith(types), listeners);
    }
    const managers = select(objects, isMikroOrm);
    this.adoptManagers = () => managers.forEach((each) => adoptEntityManager(each, listeners));
    if (this.hasAdoptedPool) this.adoptManagers();
    const owns = (given: unknown): boolean =>
      given === pool || given === driver || 'queryDirectly' in Object(given);
    await assertPoolIsUsed(objects, { database: 'PostgreSQL', pool, owns, cures: CURES });
  }

  /** Takes clients from the ledger's pool whose rows are read with a library's own parsers. */
  private connectorWith(types: unknown): () => Promise<SequelizeConnection> {
    // A library prepares each connection that it hasn't seen before.
    const known = new WeakMap<pg.PoolClient, SequelizeConnection>();
    return async () => {
      const client = await this.pool.connect();
      const connection = known.get(client) ?? withTypes(client, types);
      known.set(client, connection);
      return connection;
    };
  }

  /** Sequelize connects with this class until the boot has adopted it. */
  private bootClient(): typeof pg.Client {
    const { ledger, config } = this;
    return class extends pg.Client {
      constructor({ types, host, port, ...given }: pg.ClientConfig) {
        super({ ...config, types });
        // Sequelize fills in its default address, and leaves the rest of it null.
        const address = {
          host: host === 'localhost' ? null : host,
          port: port === 5432 ? null : port,
        };
        const own = Object.entries({ ...given, ...address }).filter(([, value]) => value !== null);
        const { user, password, database } = this;
        const actual = { ...config, host: this.host, port: this.port, user, password, database };
        refuseOwnSettings('Sequelize', Object.fromEntries(own), actual);
      }

      override query(...args: unknown[]): never {
        if (!ledger.inTransaction) return super.query(...(args as [string])) as never;
        throw new LedgerError(
          "This Sequelize is not on the ledger's pool, so its query would miss the transaction. Make it a provider.",
        );
      }
    };
  }
}

function withTypes(client: pg.PoolClient, types: unknown): SequelizeConnection {
  return { release: (discard) => client.release(discard), query: queryWithTypes(client, types) };
}

function queryWithTypes(on: pg.PoolClient | pg.Pool, types: unknown): SequelizeConnection['query'] {
  const query = on.query.bind(on) as (...args: unknown[]) => unknown;
  return (text: string | { _result?: { _types?: unknown } }, ...rest: unknown[]) => {
    if (typeof text === 'string') return query({ text, types }, ...rest);
    // This is how `pg` itself gives a cursor the parsers of its client.
    if (text._result) text._result._types ??= types;
    return query(text, ...rest);
  };
}

/** Every pool that TypeORM makes is a view of the ledger's. */
function poolView(pool: pg.Pool): (config: Record<string, unknown>) => DriverPool {
  return function Pool(config) {
    const { host, port, user, password, database } = config;
    // TypeORM passes the parts of its `url` beside the whole.
    const hasSameUrl = config.connectionString === String(pool.options.connectionString);
    const parts = hasSameUrl ? { host, port, user, password, database } : {};
    refuseOwnSettings('TypeORM', config, {
      ...pool.options,
      password: pool.options.password,
      ...parts,
    });
    const listeners: ((error: Error) => void)[] = [];
    return {
      connect: pool.connect.bind(pool),
      query: pool.query.bind(pool),
      on(event: 'error', listener: (error: Error) => void) {
        listeners.push(listener);
        return pool.on(event, listener);
      },
      // TypeORM also ends its pool between attempts to connect.
      end(callback?: () => void) {
        for (const listener of listeners) pool.off('error', listener);
        callback?.();
        return Promise.resolve();
      },
    } as DriverPool;
  };
}
