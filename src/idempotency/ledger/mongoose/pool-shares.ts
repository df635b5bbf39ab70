import type { mongo } from 'mongoose';

/** Lets one kind of operation have only so many of a client's connections. The others wait in order. */
export class PoolShare {
  private readonly waiting = new Set<() => void>();

  constructor(private free: number) {}

  async run<R>(operation: () => R | Promise<R>): Promise<R> {
    if (this.free > 0) this.free--;
    else await new Promise<void>((start) => this.waiting.add(start));
    try {
      return await operation();
    } finally {
      const [next] = this.waiting;
      if (next && this.waiting.delete(next)) next();
      else this.free++;
    }
  }
}

/** The share of each client's writes that are in no transaction. */
export const plainWrites = new WeakMap<object, PoolShare>();

/**
 * Keeps one connection from plain writes. Such a write waits on its connection for a locked document,
 * so a pool full of them would keep the lock's holder from committing until MongoDB's time limit.
 */
export function reserveConnection(client: mongo.MongoClient): void {
  const { maxPoolSize } = client.options;
  if (maxPoolSize > 1 && !plainWrites.has(client))
    plainWrites.set(client, new PoolShare(maxPoolSize - 1));
}

/** A third of the pool. With all of it, a crowd of repeats would starve the work that they wait for. */
export function shareOfKeys(client: mongo.MongoClient): PoolShare {
  return new PoolShare(Math.ceil(client.options.maxPoolSize / 3) || Infinity);
}
