import { scopeOf, type ScopedKey } from '../ports/model.js';

/** A store call that failed and is worth making again. Making it twice must do no harm. */
export interface Chore {
  readonly run: () => Promise<unknown>;
  /** On the clock of `performance.now()`. */
  readonly deadline: number;
  /** Called once, when it has succeeded or is given up. */
  readonly done?: () => void;
}

const RETRY_MS = 100;
const BATCH_SIZE = 100;

/** Saves and releases that wait for the store to come back. One timer retries them in turn. */
export class Backlog {
  private readonly chores = new Map<string, Set<Chore>>();
  private timer?: NodeJS.Timeout;
  private closed = false;

  constructor(private readonly maxKeys: number) {}

  add(id: ScopedKey, chore: Chore): void {
    const scope = scopeOf(id);
    const chores = this.chores.get(scope);
    if (chores) chores.add(chore);
    else if (this.chores.size < this.maxKeys) this.chores.set(scope, new Set([chore]));
    else chore.done?.();
    this.schedule(RETRY_MS);
  }

  /** Does now what is owed for this key, if anything is. Rejects while the store is still away. */
  settle(id: ScopedKey): Promise<void> | undefined {
    if (this.chores.size === 0) return undefined;
    const scope = scopeOf(id);
    return this.chores.has(scope) ? this.retry(scope) : undefined;
  }

  /** Tries everything one last time. */
  async close(): Promise<void> {
    this.closed = true;
    clearTimeout(this.timer);
    await Promise.allSettled(Array.from(this.chores.keys(), (scope) => this.retry(scope)));
  }

  private schedule(delayMs: number): void {
    if (this.timer || this.closed || this.chores.size === 0) return;
    this.timer = setTimeout(() => void this.retryBatch(), delayMs).unref();
  }

  private async retryBatch(): Promise<void> {
    const batch = Array.from(this.chores).slice(0, BATCH_SIZE);
    const results = await Promise.allSettled(
      batch.map(([scope, chores]) => {
        // To the back of the queue, so that one lost shard holds up no other.
        this.chores.delete(scope);
        this.chores.set(scope, chores);
        return this.retry(scope);
      }),
    );
    this.timer = undefined;
    this.schedule(results.some(({ status }) => status === 'fulfilled') ? 0 : RETRY_MS);
  }

  private async retry(scope: string): Promise<void> {
    const chores = this.chores.get(scope) ?? new Set<Chore>();
    for (const chore of chores) {
      if (performance.now() < chore.deadline) await chore.run();
      if (chores.delete(chore)) chore.done?.();
    }
    if (this.chores.get(scope) === chores) this.chores.delete(scope);
  }
}
