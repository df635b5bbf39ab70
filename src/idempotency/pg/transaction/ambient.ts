import { AsyncLocalStorage, AsyncResource } from 'node:async_hooks';
import type { Scope } from './scope.js';

/** Knows which transaction, and which savepoint of it, the running code belongs to. */
export class Ambient {
  private readonly storage = new AsyncLocalStorage<Scope | undefined>();
  /** The context in which the ledger was made, which is no request's. */
  private readonly origin = new AsyncResource('PgLedger');

  get scope(): Scope | undefined {
    return this.storage.getStore();
  }

  run<T>(scope: Scope | undefined, work: () => T | PromiseLike<T>): Promise<T> {
    // Prisma's and Drizzle's queries start only when they are awaited, so that must be in here.
    return this.storage.run(scope, async () => await work());
  }

  /** Runs `work` with nothing of the current request in its context. */
  detached<T>(work: () => T): T {
    return this.origin.runInAsyncScope(work);
  }
}

/** Makes a callback run in the present context, whoever calls it. `AsyncResource.bind` is slower. */
export function bound<Args extends unknown[], Result>(
  callback: (...args: Args) => Result,
): (...args: Args) => Result {
  const context = new AsyncResource('PgLedgerCallback');
  return (...args) => context.runInAsyncScope(callback, undefined, ...args);
}
