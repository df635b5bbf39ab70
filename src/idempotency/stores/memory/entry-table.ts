import type { ScopedKey } from '../../core/model.js';
import type { Completion } from '../idempotency-store.js';
import { Chain } from './chain.js';
import { bytesWithoutAnswer, type Entry } from './entry.js';
import { ExpiryHeap } from './expiry-heap.js';
import { TenantKeys } from './tenant-keys.js';

const NOT_KEPT = Buffer.alloc(0);

/** Holds the memory store's entries within its limits, and keeps their indexes in step. */
export class EntryTable {
  private readonly tenants = new Map<string, TenantKeys>();
  private readonly byExpiry = new ExpiryHeap<Entry>();
  private readonly finished = new Chain<Entry>();
  private runningBytes = 0;
  private finishedBytes = 0;

  constructor(
    private readonly maxKeys: number,
    private readonly maxBytes: number,
  ) {}

  /** The key's entry, unless it has expired. */
  get(id: ScopedKey, now: number): Entry | undefined {
    const entry = this.tenants.get(id.tenantId)?.get(id);
    if (!entry || entry.expiresAt > now) return entry;
    this.remove(entry);
    return undefined;
  }

  /** The tenant's entries, with none that has expired. */
  tenant(tenantId: string, now: number): TenantKeys | undefined {
    while (this.dropExpired(now));
    return this.tenants.get(tenantId);
  }

  /** Adds a running entry. False if only running entries could make way for it. */
  add(entry: Entry, now: number): boolean {
    // Two out for each one in: expired entries drain, and no request pays for them all.
    if (this.dropExpired(now)) this.dropExpired(now);
    if (!this.makeRoom(1, entry.bytes, now)) return false;

    const tenant = this.tenants.get(entry.tenantId) ?? new TenantKeys();
    this.tenants.set(entry.tenantId, tenant);
    tenant.add(entry);
    this.byExpiry.add(entry);
    this.countRunning(entry, 1);
    return true;
  }

  expireAt(entry: Entry, expiresAt: number): void {
    entry.expiresAt = expiresAt;
    this.byExpiry.reorder(entry);
  }

  /** An answer that can't fit is left out. Its key is finished all the same, so it won't run again. */
  finish(entry: Entry, { request, answer, ttlMs }: Completion, now: number): void {
    this.expireAt(entry, now + ttlMs);
    this.countRunning(entry, -1);
    const bytes = bytesWithoutAnswer(entry, request);
    const fits = this.makeRoom(0, bytes + answer.payload.length, now);
    entry.finish(request, fits ? answer : { status: answer.status, payload: NOT_KEPT });
    entry.finishedLink = this.finished.append(entry);
    this.finishedBytes += entry.bytes;
  }

  remove(entry: Entry): void {
    if (entry.finishedLink) {
      this.finished.remove(entry.finishedLink);
      this.finishedBytes -= entry.bytes;
    } else {
      this.countRunning(entry, -1);
    }
    this.byExpiry.remove(entry);
    const tenant = this.tenants.get(entry.tenantId);
    tenant?.remove(entry);
    if (tenant?.entries.size === 0) this.tenants.delete(entry.tenantId);
  }

  private countRunning(entry: Entry, change: 1 | -1): void {
    this.runningBytes += change * entry.bytes;
    const tenant = this.tenants.get(entry.tenantId);
    if (tenant) tenant.inFlight += change;
  }

  /** Drops expired entries, then the oldest finished ones, but none of those in vain. */
  private makeRoom(keys: number, bytes: number, now: number): boolean {
    const bytesLeft = this.maxBytes - bytes;
    while (
      this.byExpiry.size + keys > this.maxKeys ||
      this.runningBytes + this.finishedBytes > bytesLeft
    ) {
      if (this.dropExpired(now)) continue;
      const { oldest } = this.finished;
      if (!oldest || this.runningBytes > bytesLeft) return false;
      this.remove(oldest);
    }
    return true;
  }

  private dropExpired(now: number): boolean {
    const { soonest } = this.byExpiry;
    if (!soonest || soonest.expiresAt > now) return false;
    this.remove(soonest);
    return true;
  }
}
