import { AsyncLocalStorage, AsyncResource } from 'node:async_hooks';

/** Before Node 24 each `AsyncLocalStorage` in use slows every promise, so all variables share one. */
const storage = new AsyncLocalStorage<ReadonlyMap<object, unknown>>();

/** A value that follows the code that runs under it, through awaits and callbacks. */
export class ContextVariable<T> {
  get(): T | undefined {
    return storage.getStore()?.get(this) as T | undefined;
  }

  run<R>(value: T | undefined, work: () => R): R {
    return storage.run(new Map(storage.getStore()).set(this, value), work);
  }
}

/** Identifies the request, message or job that the running code serves. */
export const currentTask = new ContextVariable<object>();

/** Makes a callback run in the present context, whoever calls it. `AsyncResource.bind` is slower. */
export function bound<Args extends unknown[], Result>(
  callback: (...args: Args) => Result,
): (...args: Args) => Result {
  const context = new AsyncResource('OncewardCallback');
  return (...args) => context.runInAsyncScope(callback, undefined, ...args);
}
