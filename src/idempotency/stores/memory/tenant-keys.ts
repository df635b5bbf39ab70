import type { KeySelector, ScopedKey } from '../../core/model.js';
import type { KeyPage, ListQuery } from '../idempotency-store.js';
import { Chain } from './chain.js';
import type { Entry } from './entry.js';

/** One tenant's entries, by key text and user, and in the order of their creation. */
export class TenantKeys {
  readonly entries = new Chain<Entry>();
  inFlight = 0;
  private readonly holdersByKey = new Map<string, Map<string, Entry>>();

  get({ key, userId }: ScopedKey): Entry | undefined {
    return this.holdersByKey.get(key)?.get(userId);
  }

  add(entry: Entry): void {
    const holders = this.holdersByKey.get(entry.key) ?? new Map<string, Entry>();
    this.holdersByKey.set(entry.key, holders.set(entry.userId, entry));
    entry.tenantLink = this.entries.append(entry);
  }

  remove(entry: Entry): void {
    const holders = this.holdersByKey.get(entry.key);
    if (holders?.size === 1) this.holdersByKey.delete(entry.key);
    else holders?.delete(entry.userId);
    if (entry.tenantLink) this.entries.remove(entry.tenantLink);
  }

  /** The selected entries, newest first. */
  select({ key, userId }: KeySelector): Entry[] {
    const holders = this.holdersByKey.get(key);
    if (userId === undefined) return [...(holders?.values() ?? [])].reverse();
    const entry = holders?.get(userId);
    return entry ? [entry] : [];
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
