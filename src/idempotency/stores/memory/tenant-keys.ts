import type { KeySelector, ScopedKey } from '../../ports/model.js';
import type { KeyPage, ListQuery } from '../../ports/idempotency-store.js';
import { Chain } from './chain.js';
import type { Entry } from './entry.js';

/** One tenant's entries, by key and user, and in the order of their creation. */
export class TenantKeys {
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
