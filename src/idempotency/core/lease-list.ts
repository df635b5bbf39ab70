import type { Lease } from './lease.js';

/**
 * The leases that are being renewed, in no order. A `Set` would do, but V8 chains the tables that a
 * busy one outgrows, which keeps each request's body until a full garbage collection.
 */
export class LeaseList {
  private readonly leases: Lease[] = [];

  has(lease: Lease): boolean {
    return this.leases[lease.listIndex] === lease;
  }

  add(lease: Lease): void {
    if (!this.has(lease)) lease.listIndex = this.leases.push(lease) - 1;
  }

  delete(lease: Lease): void {
    const last = this.has(lease) && this.leases.pop();
    if (!last || last === lease) return;
    last.listIndex = lease.listIndex;
    this.leases[last.listIndex] = last;
  }

  clear(): void {
    this.leases.length = 0;
  }

  /** A copy, so that leases may come and go meanwhile. */
  all(): Lease[] {
    return [...this.leases];
  }
}
