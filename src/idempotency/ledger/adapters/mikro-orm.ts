import type { CommitListeners } from './commit-listeners.js';

interface Subscriber {
  afterTransactionCommit?(event: { readonly transaction?: object }): unknown;
}

/** The public members of MikroORM's `EntityManager` that are needed here. */
interface EntityManager {
  readonly config: { get(option: 'driverOptions'): unknown };
  getDriver(): object;
  getConnection(): { execute(sql: string): Promise<unknown> };
  getEventManager(): {
    getSubscribers(): Iterable<Subscriber>;
    registerSubscriber(subscriber: Subscriber): void;
  };
}

const adopted = new WeakSet<object>();

export function isMikroOrm(value: object): value is EntityManager {
  return 'getUnitOfWork' in value && 'getEventManager' in value && 'getDriver' in value;
}

/** Makes its subscribers' `afterTransactionCommit` wait for the real commit. */
export function adoptEntityManager(manager: EntityManager, listeners: CommitListeners): void {
  const options = manager.config.get('driverOptions');
  // A manager that can't have handed its pool over is for another database, and commits for good.
  if (typeof options !== 'function' && !('onPoolCreated' in Object(options))) return;
  const events = manager.getEventManager();
  if (adopted.has(events)) return;
  adopted.add(events);
  for (const subscriber of events.getSubscribers()) delay(subscriber, listeners);
  const register = events.registerSubscriber.bind(events);
  events.registerSubscriber = (subscriber) => {
    delay(subscriber, listeners);
    register(subscriber);
  };
}

function delay(subscriber: Subscriber, listeners: CommitListeners): void {
  if (!subscriber.afterTransactionCommit || adopted.has(subscriber)) return;
  adopted.add(subscriber);
  const notify = subscriber.afterTransactionCommit.bind(subscriber);
  subscriber.afterTransactionCommit = (event) => {
    const isNested = 'savepointName' in (event.transaction ?? {});
    return listeners.delay(() => notify(event), isNested) ? undefined : notify(event);
  };
}
