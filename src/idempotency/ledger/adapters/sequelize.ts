import { LedgerError } from '../transaction.js';
import type { CommitListeners } from './commit-listeners.js';

type Callback = (error: unknown, result?: unknown) => void;

/** What Sequelize uses of a connection, and what giving it back takes. */
export interface SequelizeConnection {
  query(sql: string, values?: unknown, callback?: Callback): unknown;
  release(discard?: boolean): void;
}

interface Transaction {
  readonly parent?: Transaction;
  afterCommit(callback: (transaction: Transaction) => unknown): void;
}

/** The members of Sequelize 6 that are needed here. Its typings declare all but `pool` and `getTypeParser`. */
export interface Sequelize {
  readonly options: { readonly dialectModule?: unknown; readonly replication?: unknown };
  readonly connectionManager: {
    readonly pool: { destroyAllNow(): Promise<void> };
    getTypeParser(...args: unknown[]): unknown;
    getConnection(): Promise<SequelizeConnection>;
    releaseConnection(connection: SequelizeConnection): void;
    destroyConnection(connection: SequelizeConnection): Promise<void>;
  };
  getDialect(): string;
  hasHook(name: string): boolean;
  query(sql: string, options: { plain: true; logging: false }): Promise<unknown>;
  getQueryInterface(): {
    startTransaction(transaction: Transaction, options: unknown): Promise<unknown>;
  };
}

const CONNECTION_HOOKS = ['beforeConnect', 'afterConnect', 'beforePoolAcquire', 'afterPoolAcquire'];
/** Two offsets from UTC, so that summer time shows. */
const TIME_ZONE = `select to_char(timestamptz '2025-01-01Z', 'OF') || '/' ||
  to_char(timestamptz '2025-07-01Z', 'OF') as offsets`;

const adopted = new WeakSet<Sequelize>();

export function isSequelize(value: object): value is Sequelize {
  return 'connectionManager' in value && 'getQueryInterface' in value && 'getDialect' in value;
}

/**
 * Sequelize can't be given a pool, so its connection manager is made to call `connect`. Until then
 * it has connections of its own, on which it learns the database's version and types.
 */
export async function adoptSequelize(
  sequelize: Sequelize,
  connect: () => Promise<SequelizeConnection>,
  listeners: CommitListeners,
): Promise<void> {
  if (adopted.has(sequelize)) return;
  const ignored = CONNECTION_HOOKS.filter((name) => sequelize.hasHook(name));
  if (sequelize.options.replication) ignored.push('replication');
  if (ignored.length > 0) {
    throw new LedgerError(
      `Sequelize uses the ledger's pool, where these would have no effect: ${ignored.join(', ')}. ` +
        "Prepare connections in the pool's connect event.",
    );
  }
  const timeZone = async (): Promise<string> =>
    ((await sequelize.query(TIME_ZONE, { plain: true, logging: false })) as { offsets: string })
      .offsets;
  const expected = await timeZone();
  const manager = sequelize.connectionManager;
  const isFromPool = (connection: object): boolean => 'release' in connection;
  const [release, destroy] = [
    manager.releaseConnection.bind(manager),
    manager.destroyConnection.bind(manager),
  ];
  manager.getConnection = connect;
  manager.releaseConnection = (one) => (isFromPool(one) ? one.release() : release(one));
  manager.destroyConnection = async (one) => (isFromPool(one) ? one.release(true) : destroy(one));
  await manager.pool.destroyAllNow();
  adopted.add(sequelize);
  delayAfterCommit(sequelize, listeners);

  const actual = await timeZone();
  if (actual === expected) return;
  throw new LedgerError(
    `Sequelize's timezone is ${expected} from UTC, and the ledger's connections have ${actual}. Give ` +
      "PgLedger's pool the same one, as in options: '-c timezone=UTC', or Sequelize keepDefaultTimezone: true.",
  );
}

function delayAfterCommit(sequelize: Sequelize, listeners: CommitListeners): void {
  const queries = sequelize.getQueryInterface();
  const start = queries.startTransaction.bind(queries);
  queries.startTransaction = (transaction, options) => {
    const register = transaction.afterCommit.bind(transaction);
    transaction.afterCommit = (callback) => {
      const notify = (): unknown => callback.call(transaction, transaction);
      register(() =>
        listeners.delay(notify, transaction.parent !== undefined) ? undefined : notify(),
      );
    };
    return start(transaction, options);
  };
}
