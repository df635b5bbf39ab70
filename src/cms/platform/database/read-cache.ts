import { LRUCache } from 'lru-cache';
import type { Database } from './database.js';

/** Well inside the 5 s in which a change must reach every replica. */
const MAX_AGE_MS = 2_000;
const MAX_ENTRIES = 10_000;

/** Many requests wait for one look-up, so it must not wait in the line of the one that asked first. */
const lookUps = (): string => 'look-ups';

/** Remembers look-ups for a moment. It only ever holds committed data, and never a miss. */
export class ReadCache<V> {
  private readonly entries = new LRUCache<string, Promise<V>>({
    max: MAX_ENTRIES,
    ttl: MAX_AGE_MS,
    // Reads the clock each time, rather than keep a timer that says when to.
    ttlResolution: 0,
  });

  constructor(private readonly database: Database) {}

  get(key: string, load: () => Promise<V>): Promise<V> {
    if (this.database.hasWritten) return load();
    const known = this.entries.get(key);
    if (known) return known;

    const entry = this.database.forTenant(lookUps, load);
    const forget = (): void => {
      if (this.entries.peek(key) === entry) this.entries.delete(key);
    };
    this.entries.set(key, entry);
    entry.then((value) => {
      if (value === undefined) forget();
    }, forget);
    return entry;
  }

  /** Forgets one key, or all, once the current transaction has committed. */
  invalidate(key?: string): void {
    this.database.afterCommit(() => {
      if (key === undefined) this.entries.clear();
      else this.entries.delete(key);
    });
  }
}
