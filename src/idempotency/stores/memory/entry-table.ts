import type { Completion, KeyPage, ListQuery } from '../../ports/idempotency-store.js';
import type { KeySelector, ScopedKey } from '../../ports/model.js';
import { Chain, ExpiryHeap } from './collections.js';
import { bytesWithoutAnswer, type Entry } from './entry.js';

const NOT_KEPT = Buffer.alloc(0);

/** Holds the memory store's entries within its limits, and keeps their indexes in step. */
export class EntryTable {
  private readonly tenants = new Map<string, TenantKeys>();
  // Apart, since in one heap each claim would climb past all answers, and then sink again.
  private readonly claimsByExpiry = new ExpiryHeap<Entry>();
  private readonly answersByExpiry = new ExpiryHeap<Entry>();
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
    this.claimsByExpiry.add(entry);
    this.countRunning(entry, 1);
    return true;
  }

  renew(entry: Entry, expiresAt: number): void {
    entry.expiresAt = expiresAt;
    this.claimsByExpiry.reorder(entry);
  }

  /** An answer that can't fit is left out. Its key is finished all the same, so it won't run again. */
  finish(entry: Entry, { request, answer, ttlMs }: Completion, now: number): void {
    this.claimsByExpiry.remove(entry);
    this.countRunning(entry, -1);
    const bytes = bytesWithoutAnswer(entry, request);
    const fits = this.makeRoom(0, bytes + answer.payload.length, now);
    entry.finish(request, fits ? answer : { status: answer.status, payload: NOT_KEPT });
    entry.expiresAt = now + ttlMs;
    this.answersByExpiry.add(entry);
    entry.finishedLink = this.finished.append(entry);
    this.finishedBytes += entry.bytes;
  }

  remove(entry: Entry): void {
    if (entry.finishedLink) {
      this.finished.remove(entry.finishedLink);
      this.answersByExpiry.remove(entry);
      this.finishedBytes -= entry.bytes;
    } else {
      this.claimsByExpiry.remove(entry);
      this.countRunning(entry, -1);
    }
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
      this.claimsByExpiry.size + this.finished.size + keys > this.maxKeys ||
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
    const entry = this.claimsByExpiry.expired(now) ?? this.answersByExpiry.expired(now);
    if (entry) this.remove(entry);
    return entry !== undefined;
  }
}

/** One tenant's entries, by key and user, and in the order of their creation. */
class TenantKeys {
  readonly entries = new Chain<Entry>();
  inFlight = 0;
  /** Nearly every key has one user, and a map of users would add 200 bytes to each. */
  private readonly holdersByKey = new Map<string, Entry | Map<string, Entry>>();

  get({ key, userId }: ScopedKey): Entry | undefined {
    const holders = this.holdersByKey.get(key);
    if (holders instanceof Map) return holders.get(userId);
    return holders?.userId === userId ? holders : undefined;
  }

  add(entry: Entry): void {
    const holders = this.holdersByKey.get(entry.key);
    if (holders) {
      const byUser = holders instanceof Map ? holders : new Map([[holders.userId, holders]]);
      this.holdersByKey.set(entry.key, byUser.set(entry.userId, entry));
    } else {
      this.holdersByKey.set(entry.key, entry);
    }
    entry.tenantLink = this.entries.append(entry);
  }

  remove(entry: Entry): void {
    const holders = this.holdersByKey.get(entry.key);
    if (holders instanceof Map && holders.size > 1) holders.delete(entry.userId);
    else this.holdersByKey.delete(entry.key);
    if (entry.tenantLink) this.entries.remove(entry.tenantLink);
  }

  /** The selected entries, newest first. */
  select({ tenantId, key, userId }: KeySelector): Entry[] {
    const found =
      userId === undefined ? this.holdersByKey.get(key) : this.get({ tenantId, key, userId });
    if (found instanceof Map) return [...found.values()].reverse();
    return found ? [found] : [];
  }

  page({ userId, limit, offset }: ListQuery): KeyPage {
    const keys = [];
    let matches = 0;
    for (const entry of this.entries.newestFirst()) {
      if (userId === undefined && keys.length === limit) break;
      if (userId !== undefined && entry.userId !== userId) continue;
      if (matches++ >= offset && keys.length < limit) keys.push(entry.toSummary());
    }
    return { keys, total: userId === undefined ? this.entries.size : matches };
  }
}
