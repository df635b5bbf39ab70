import { RoundRobin } from '../../fairness/round-robin.js';
import { QueueTimeout, type DatabaseFault } from '../database.error.js';

/** A tenant holds at most three places for each one that it leaves to others. */
const HELD_PER_SPARE = 3;

export interface FairQueueOptions {
  /** How many holders there may be at once. */
  readonly places: number;
  readonly timeoutMs: number;
  /** The name that a refusal gives. */
  readonly limit: string;
  readonly fault: DatabaseFault;
}

/** Gives a place back. Call it once. */
export type Release = () => void;

/**
 * Shares a few places, such as connections, among tenants. Each tenant waits in a line of its own
 * and the lines are served in turn. The last free place only goes to a tenant that has none.
 */
export class FairQueue {
  private free: number;
  private readonly held = new Map<string, number>();
  private readonly lines = new RoundRobin<() => void>();

  constructor(private readonly options: FairQueueOptions) {
    this.free = options.places;
  }

  acquire(tenant: string): Promise<Release> {
    if (this.mayTake(tenant)) return Promise.resolve(this.take(tenant));

    const { timeoutMs, limit, fault } = this.options;
    return new Promise((resolve, reject) => {
      const admit = (): void => {
        clearTimeout(timer);
        resolve(this.take(tenant));
      };
      const timer = setTimeout(() => {
        this.lines.remove(tenant, admit);
        reject(new QueueTimeout(fault, limit));
      }, timeoutMs);
      this.lines.push(tenant, admit);
    });
  }

  async run<T>(tenant: string, work: () => Promise<T>): Promise<T> {
    const release = await this.acquire(tenant);
    try {
      return await work();
    } finally {
      release();
    }
  }

  private mayTake(tenant: string): boolean {
    const held = this.held.get(tenant);
    return held === undefined ? this.free > 0 : held < HELD_PER_SPARE * (this.free - 1);
  }

  private take(tenant: string): Release {
    this.count(tenant, 1);
    return () => {
      this.count(tenant, -1);
      this.serve();
    };
  }

  private count(tenant: string, change: 1 | -1): void {
    const held = (this.held.get(tenant) ?? 0) + change;
    if (held === 0) this.held.delete(tenant);
    else this.held.set(tenant, held);
    this.free -= change;
  }

  private serve(): void {
    while (this.free > 0) {
      const admit = this.lines.shift((tenant) => this.mayTake(tenant));
      if (!admit) return;
      admit();
    }
  }
}
