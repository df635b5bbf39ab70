import { scopeOf, type ScopedKey } from '../ports/model.js';

/** A store call that failed and is worth making again. Making it twice must do no harm. */
export interface Task {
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
  private readonly tasks = new Map<string, Set<Task>>();
  private timer?: NodeJS.Timeout;
  private closed = false;

  constructor(private readonly maxKeys: number) {}

  add(id: ScopedKey, task: Task): void {
    const scope = scopeOf(id);
    const tasks = this.tasks.get(scope);
    if (tasks) tasks.add(task);
    else if (this.tasks.size < this.maxKeys) this.tasks.set(scope, new Set([task]));
    else task.done?.();
    this.schedule(RETRY_MS);
  }

  /** Does now what is owed for this key, if anything is. Rejects while the store is still away. */
  settle(id: ScopedKey): Promise<void> | undefined {
    if (this.tasks.size === 0) return undefined;
    const scope = scopeOf(id);
    return this.tasks.has(scope) ? this.retry(scope) : undefined;
  }

  /** Tries everything one last time. */
  async close(): Promise<void> {
    this.closed = true;
    clearTimeout(this.timer);
    await Promise.allSettled(Array.from(this.tasks.keys(), (scope) => this.retry(scope)));
  }

  private schedule(delayMs: number): void {
    if (this.timer || this.closed || this.tasks.size === 0) return;
    this.timer = setTimeout(() => void this.retryBatch(), delayMs).unref();
  }

  private async retryBatch(): Promise<void> {
    const batch = Array.from(this.tasks).slice(0, BATCH_SIZE);
    const results = await Promise.allSettled(
      batch.map(([scope, tasks]) => {
        // To the back of the queue, so that one lost shard holds up no other.
        this.tasks.delete(scope);
        this.tasks.set(scope, tasks);
        return this.retry(scope);
      }),
    );
    this.timer = undefined;
    this.schedule(results.some(({ status }) => status === 'fulfilled') ? 0 : RETRY_MS);
  }

  private async retry(scope: string): Promise<void> {
    const tasks = this.tasks.get(scope) ?? new Set<Task>();
    for (const task of tasks) {
      if (performance.now() < task.deadline) await task.run();
      if (tasks.delete(task)) task.done?.();
    }
    if (this.tasks.get(scope) === tasks) this.tasks.delete(scope);
  }
}
