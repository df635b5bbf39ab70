import { setImmediate as nextTurn } from 'node:timers/promises';

/** Makes one call for all the keys of a turn of the event loop. Nobody joins a call that has begun. */
export class Coalescer<Result> {
  private keys = new Set<string>();
  private next?: Promise<Result>;

  constructor(private readonly call: (keys: string[]) => Promise<Result>) {}

  add(keys: readonly string[]): Promise<Result> {
    for (const key of keys) this.keys.add(key);
    return (this.next ??= nextTurn().then(() => {
      const all = [...this.keys];
      this.keys = new Set();
      this.next = undefined;
      return this.call(all);
    }));
  }
}
