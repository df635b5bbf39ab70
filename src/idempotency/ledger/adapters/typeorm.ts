import pg from 'pg';
import { bound } from '../async-context.js';
import type { LedgerHost, ReceiptLedger } from '../receipt-ledger.js';
import { LedgerError } from '../transaction.js';

interface QueryRunner {
  readonly isTransactionActive: boolean;
  data: unknown;
  release(): Promise<void>;
}

interface Subscriber {
  afterTransactionCommit?(event: { readonly queryRunner: QueryRunner }): unknown;
}

/** The public members of TypeORM's `DataSource` that are needed here. */
interface DataSource {
  readonly options: { readonly type: string; readonly driver?: unknown };
  readonly subscribers: readonly Subscriber[];
  createQueryRunner(...args: unknown[]): QueryRunner;
}

/** What TypeORM uses of a pool. */
type DriverPool = Pick<pg.Pool, 'connect' | 'query' | 'on' | 'end'>;

/** `pg` as TypeORM loads it, but every pool that it makes is a view of the ledger's. */
export function driverFor(pool: pg.Pool): object {
  function Pool(config: Record<string, unknown>): DriverPool {
    refuseOwnSettings(config, pool.options as unknown as Record<string, unknown>);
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
  }
  return { Pool, defaults: pg.defaults, types: pg.types };
}

/** TypeORM's own address, pool size or replicas would be ignored. */
function refuseOwnSettings(given: Record<string, unknown>, actual: Record<string, unknown>): void {
  const url = String(actual.connectionString);
  // TypeORM passes the parts of its `url` beside the whole.
  const parts =
    given.connectionString === url ? ['host', 'port', 'user', 'password', 'database'] : [];
  const ignored = Object.keys(given).filter(
    (name) =>
      given[name] !== undefined &&
      !parts.includes(name) &&
      JSON.stringify(given[name]) !== JSON.stringify(actual[name]),
  );
  if (ignored.length === 0) return;
  throw new LedgerError(
    "With ledger.driver, TypeORM uses the ledger's pool, so these connection settings of its own " +
      `would have no effect: ${ignored.join(', ')}. Give them to PgLedger instead.`,
  );
}

export function isDataSource(value: object): value is DataSource {
  return '@instanceof' in value && value['@instanceof'] === Symbol.for('DataSource');
}

/**
 * In the ledger's transaction, TypeORM's `COMMIT` only ends a savepoint. This holds its subscribers'
 * `afterTransactionCommit` back until the real commit, and drops it after a rollback.
 */
export class CommitSubscribers {
  private readonly adopted = new WeakSet<DataSource | Subscriber>();
  /** Resolves when the subscribers that wait with this query runner have had their call. */
  private readonly waiting = new WeakMap<QueryRunner, Promise<unknown>>();
  private host?: LedgerHost;

  constructor(private readonly ledger: ReceiptLedger) {}

  adopt(dataSource: DataSource, host: LedgerHost): void {
    this.host = host;
    const delayAll = (): void => dataSource.subscribers.forEach((each) => this.delay(each));
    delayAll();
    if (this.adopted.has(dataSource)) return;
    this.adopted.add(dataSource);
    const create = dataSource.createQueryRunner.bind(dataSource);
    dataSource.createQueryRunner = (...args) => {
      // Subscribers can be added at any time.
      delayAll();
      return this.keepForSubscribers(create(...args));
    };
  }

  /** A subscriber may query through its event's runner, which TypeORM releases at its own commit. */
  private keepForSubscribers(runner: QueryRunner): QueryRunner {
    const release = runner.release.bind(runner);
    runner.release = async () => {
      const waiting = this.waiting.get(runner);
      if (waiting) void waiting.then(release);
      else await release();
    };
    return runner;
  }

  private delay(subscriber: Subscriber): void {
    if (!subscriber.afterTransactionCommit || this.adopted.has(subscriber)) return;
    this.adopted.add(subscriber);
    const notify = subscriber.afterTransactionCommit.bind(subscriber);
    subscriber.afterTransactionCommit = (event) => {
      const { unit } = this.ledger;
      if (!unit) return notify(event);
      const { queryRunner: runner } = event;
      const { data } = runner;
      // TypeORM also announces the end of a nested transaction, which shares the outer one's fate.
      const owner = runner.isTransactionActive ? this.ledger : unit;
      const called = new Promise<void>((resolve) => {
        const hook = async (committed: boolean): Promise<void> => {
          if (committed) await this.call(() => notify(event), runner, data);
          resolve();
        };
        owner.afterEnd(bound(hook));
      });
      const earlier = this.waiting.get(runner);
      this.waiting.set(runner, earlier?.then(() => called) ?? called);
      return undefined;
    };
  }

  /** `data` is what the runner had at TypeORM's commit: `save` takes its option `data` back. */
  private async call(notify: () => unknown, runner: QueryRunner, data: unknown): Promise<void> {
    const present = runner.data;
    runner.data = data;
    try {
      await this.ledger.outside(notify);
    } catch (error) {
      this.host?.logError(`A subscriber's afterTransactionCommit failed: ${String(error)}`);
    } finally {
      if (present !== data) runner.data = present;
    }
  }
}
