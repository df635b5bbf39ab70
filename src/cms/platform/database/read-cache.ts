import type { Database } from './database.js';

/** Well inside the 5 s in which a change must reach every replica. */
const MAX_AGE_MS = 2_000;
const MAX_ENTRIES = 10_000;

/** Remembers look-ups for a moment. It only ever holds committed data, and never a miss. */
export class ReadCache<V> {
  private readonly entries = new Map<string, { value: Promise<V>; staleAt: number }>();

  constructor(private readonly database: Database) {}

  get(key: string, load: () => Promise<V>): Promise<V> {
    if (this.database.hasWritten) return load();
    const known = this.entries.get(key);
    if (known && known.staleAt > performance.now()) return known.value;

    if (this.entries.size >= MAX_ENTRIES) this.entries.clear();
    const entry = { staleAt: performance.now() + MAX_AGE_MS, value: this.database.detached(load) };
    const forget = (): void => {
      if (this.entries.get(key) === entry) this.entries.delete(key);
    };
    this.entries.set(key, entry);
    entry.value.then((value) => {
      if (value === undefined) forget();
    }, forget);
    return entry.value;
  }

  /** Forgets one key, or all, once the current transaction has committed. */
  invalidate(key?: string): void {
    this.database.afterCommit(() => {
      if (key === undefined) this.entries.clear();
      else this.entries.delete(key);
    });
  }
}
