import { Overloaded } from '../errors/overloaded.js';

export interface FairSemaphoreOptions {
  /** The limit's name in docs/cms/configuration.md, which a refusal gives. */
  readonly name: string;
  /** How many slots there are. For a byte budget, how many bytes. */
  readonly capacity: number;
  /** The part that a tenant may hold of what the others leave. 3/4 unless given; 1 is no cap. */
  readonly tenantShare?: number;
  /** A tenant that holds less than this is admitted even when nothing is free. */
  readonly guaranteed?: number;
  /** How long `acquire` waits before it refuses. Without it, as long as it takes. */
  readonly maxWaitMs?: number;
  /** How many of one tenant's calls may wait. `acquire` refuses further ones at once. */
  readonly maxWaiting?: number;
  /** Makes the refusal, which is otherwise a 503 that names the limit. */
  readonly refusal?: (name: string) => Error;
}

/** Gives back what was acquired. Further calls do nothing. */
export type Release = () => void;

interface Waiter {
  readonly since: number;
  readonly admit: () => void;
}

/**
 * Shares something scarce among tenants. Each tenant waits in a queue of its own, the queues are
 * served in turn, and a tenant's cap falls as the others take more, so some is left for a newcomer.
 *
 * It is also the byte budget: give `capacity` and each `amount` in bytes. Whether a tenant is
 * admitted doesn't depend on the amount, so small amounts can't starve a large one, and one that
 * is larger than the capacity still runs. The most ever held is the capacity plus one amount.
 */
export class FairSemaphore {
  private readonly held = new Map<string, number>();
  /** In the order of their turns. No queue is empty. */
  private readonly queues = new Map<string, Set<Waiter>>();
  private total = 0;

  constructor(private readonly options: FairSemaphoreOptions) {}

  /** What all tenants hold together. */
  get inUse(): number {
    return this.total;
  }

  /** The most that any one tenant holds. */
  get largestHolding(): number {
    return Math.max(0, ...this.held.values());
  }

  heldBy(tenant: string): number {
    return this.held.get(tenant) ?? 0;
  }

  /** How long the first in the tenant's queue has waited. */
  waitedMs(tenant: string): number {
    const [first] = this.queues.get(tenant) ?? [];
    return first ? performance.now() - first.since : 0;
  }

  /** Whether the tenant would be admitted without a wait. */
  hasRoom(tenant: string): boolean {
    const { capacity, tenantShare = 3 / 4, guaranteed = 0 } = this.options;
    const held = this.heldBy(tenant);
    if (held < guaranteed) return true;
    const free = capacity - this.total;
    return held === 0 ? free > 0 : held + 1 <= tenantShare * (held + free);
  }

  /** Counts an amount whether or not there is room, such as bytes that are in memory already. */
  take(tenant: string, amount = 1): Release {
    this.count(tenant, amount);
    let released = false;
    return () => {
      if (released) return;
      released = true;
      this.count(tenant, -amount);
      this.admitWaiters();
    };
  }

  /** Never waits: undefined if there is no room. */
  tryAcquire(tenant: string, amount = 1): Release | undefined {
    return this.hasRoom(tenant) ? this.take(tenant, amount) : undefined;
  }

  /** Waits for the tenant's turn. Rejects with the refusal, or with the reason of `signal`. */
  async acquire(tenant: string, amount = 1, signal?: AbortSignal): Promise<Release> {
    signal?.throwIfAborted();
    return this.tryAcquire(tenant, amount) ?? this.wait(tenant, amount, signal);
  }

  /** Holds the amount while `work` runs. */
  async run<T>(tenant: string, work: () => Promise<T>, amount = 1): Promise<T> {
    const release = await this.acquire(tenant, amount);
    try {
      return await work();
    } finally {
      release();
    }
  }

  private wait(tenant: string, amount: number, signal?: AbortSignal): Promise<Release> {
    const { maxWaitMs, maxWaiting = Infinity } = this.options;
    const queue = this.queues.get(tenant) ?? new Set();
    if (queue.size >= maxWaiting) throw this.refusal();

    return new Promise((resolve, reject) => {
      const leaveQueue = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', onAbort);
        queue.delete(waiter);
        if (queue.size === 0) this.queues.delete(tenant);
      };
      const fail = (error: Error): void => {
        leaveQueue();
        reject(error);
      };
      const admit = (): void => {
        leaveQueue();
        resolve(this.take(tenant, amount));
      };
      const onAbort = (): void => fail(signal?.reason as Error);
      const timer =
        maxWaitMs === undefined ? undefined : setTimeout(() => fail(this.refusal()), maxWaitMs);
      const waiter = { since: performance.now(), admit };
      signal?.addEventListener('abort', onAbort);
      this.queues.set(tenant, queue.add(waiter));
    });
  }

  /** A tenant that is served moves to the end of the map, where this loop meets it again. */
  private admitWaiters(): void {
    for (const [tenant, queue] of this.queues) {
      if (!this.hasRoom(tenant)) continue;
      this.queues.delete(tenant);
      this.queues.set(tenant, queue);
      const [first] = queue;
      first?.admit();
    }
  }

  private count(tenant: string, change: number): void {
    const held = this.heldBy(tenant) + change;
    if (held === 0) this.held.delete(tenant);
    else this.held.set(tenant, held);
    this.total += change;
  }

  private refusal(): Error {
    const { name, refusal } = this.options;
    return refusal?.(name) ?? new Overloaded(name);
  }
}
