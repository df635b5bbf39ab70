import type { CommitListeners } from './commit-listeners.js';
import { adoptTransactionalHooks } from './typeorm-transactional.js';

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

const adopted = new WeakSet<DataSource | Subscriber>();
/** Resolves when the subscribers that wait with this query runner have had their call. */
const waiting = new WeakMap<QueryRunner, Promise<unknown>>();

export function isDataSource(value: object): value is DataSource {
  return '@instanceof' in value && value['@instanceof'] === Symbol.for('DataSource');
}

/** Makes the listeners to the commits of the data sources on this driver wait for the real commit. */
export async function adoptDataSources(
  dataSources: readonly DataSource[],
  driver: object,
  listeners: CommitListeners,
): Promise<void> {
  for (const dataSource of dataSources) {
    if (dataSource.options.driver !== driver || adopted.has(dataSource)) continue;
    await adoptTransactionalHooks(dataSource, listeners);
    delaySubscribers(dataSource, listeners);
    adopted.add(dataSource);
  }
}

function delaySubscribers(dataSource: DataSource, listeners: CommitListeners): void {
  const delayAll = (): void => dataSource.subscribers.forEach((each) => delay(each, listeners));
  delayAll();
  const create = dataSource.createQueryRunner.bind(dataSource);
  dataSource.createQueryRunner = (...args) => {
    // Subscribers can be added at any time.
    delayAll();
    return keepForSubscribers(create(...args));
  };
}

/** A subscriber may query through its event's runner, which TypeORM releases at its own commit. */
function keepForSubscribers(runner: QueryRunner): QueryRunner {
  const release = runner.release.bind(runner);
  runner.release = async () => {
    const subscribers = waiting.get(runner);
    if (subscribers) void subscribers.then(release);
    else await release();
  };
  return runner;
}

function delay(subscriber: Subscriber, listeners: CommitListeners): void {
  if (!subscriber.afterTransactionCommit || adopted.has(subscriber)) return;
  adopted.add(subscriber);
  const notify = subscriber.afterTransactionCommit.bind(subscriber);
  subscriber.afterTransactionCommit = (event) => {
    const { queryRunner: runner } = event;
    const { data, isTransactionActive } = runner;
    const later = (): Promise<void> => withData(runner, data, () => notify(event));
    const called = listeners.delay(later, isTransactionActive);
    if (!called) return notify(event);
    waiting.set(runner, waiting.get(runner)?.then(() => called) ?? called);
    return undefined;
  };
}

/** `data` is what the runner had at TypeORM's commit: `save` takes its option `data` back. */
async function withData(runner: QueryRunner, data: unknown, notify: () => unknown): Promise<void> {
  const present = runner.data;
  runner.data = data;
  try {
    await notify();
  } finally {
    if (present !== data) runner.data = present;
  }
}
