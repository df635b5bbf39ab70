import type { KeySelector, RequestDigest, ScopedKey } from '../../ports/model.js';
import {
  IdempotencyStore,
  type Claim,
  type ClaimRequest,
  type Completion,
  type KeyCounts,
  type KeyPage,
  type KeyRecord,
  type ListQuery,
  type StoreInfo,
} from '../../ports/idempotency-store.js';
import { EntryTable } from './entry-table.js';
import { Entry } from './entry.js';

export interface MemoryStoreOptions {
  readonly maxKeys?: number;
  readonly maxBytes?: number;
  /** Why this store is in use. */
  readonly reason?: string;
  readonly degraded?: boolean;
  /** The clock, in milliseconds since the epoch. */
  readonly now?: () => number;
}

const FULL = 'the memory store is full of running keys';

/** Keeps keys in this process, within a number of keys and a number of bytes. */
export class MemoryStore extends IdempotencyStore {
  readonly info: StoreInfo;
  private readonly table: EntryTable;
  private readonly now: () => number;

  constructor({
    maxKeys = 50_000,
    maxBytes = 256 * 1024 * 1024,
    reason = 'the memory store was asked for',
    degraded = false,
    now = (): number => Date.now(),
  }: MemoryStoreOptions = {}) {
    super();
    this.info = { backend: 'memory', shared: false, reason, degraded };
    this.table = new EntryTable(maxKeys, maxBytes);
    this.now = now;
  }

  claim(id: ScopedKey, claim: ClaimRequest): Promise<Claim> {
    const now = this.now();
    const entry = this.table.get(id, now);
    if (!entry) {
      const added = this.table.add(new Entry(id, claim, now), now);
      return added ? Promise.resolve({ kind: 'won' }) : Promise.reject(new Error(FULL));
    }
    const { request, answer } = entry;
    if (!answer) return Promise.resolve({ kind: 'running', request });
    if (entry.isFor(claim.request)) entry.replayCount++;
    return Promise.resolve({ kind: 'finished', request, answer });
  }

  renew(id: ScopedKey, owner: string, lockTtlMs: number): Promise<boolean> {
    const now = this.now();
    const entry = this.table.get(id, now);
    if (entry?.owner !== owner) return Promise.resolve(false);
    this.table.renew(entry, now + lockTtlMs);
    return Promise.resolve(true);
  }

  finish(id: ScopedKey, completion: Completion): Promise<boolean> {
    const { owner, request, ttlMs, evenIfFree } = completion;
    const now = this.now();
    let entry = this.table.get(id, now);
    if (!entry && evenIfFree) {
      entry = new Entry(id, { owner, request, lockTtlMs: ttlMs }, now);
      if (!this.table.add(entry, now)) return Promise.reject(new Error(FULL));
    }
    if (entry?.owner !== owner) return Promise.resolve(false);
    this.table.finish(entry, completion, now);
    return Promise.resolve(true);
  }

  release(id: ScopedKey, owner: string): Promise<boolean> {
    const entry = this.table.get(id, this.now());
    if (entry?.owner !== owner) return Promise.resolve(false);
    this.table.remove(entry);
    return Promise.resolve(true);
  }

  peek(id: ScopedKey): Promise<RequestDigest | undefined> {
    return Promise.resolve(this.table.get(id, this.now())?.request);
  }

  countReplay(id: ScopedKey): Promise<void> {
    const entry = this.table.get(id, this.now());
    if (entry?.answer) entry.replayCount++;
    return Promise.resolve();
  }

  list(query: ListQuery): Promise<KeyPage> {
    const tenant = this.table.tenant(query.tenantId, this.now());
    return Promise.resolve(tenant?.page(query) ?? { keys: [], total: 0 });
  }

  count(tenantId: string): Promise<KeyCounts> {
    const tenant = this.table.tenant(tenantId, this.now());
    const inFlight = tenant?.inFlight ?? 0;
    return Promise.resolve({ completed: (tenant?.entries.size ?? 0) - inFlight, inFlight });
  }

  find(selector: KeySelector): Promise<KeyRecord[]> {
    return Promise.resolve(this.select(selector).map((entry) => entry.toRecord()));
  }

  delete(selector: KeySelector): Promise<void> {
    for (const entry of this.select(selector)) this.table.remove(entry);
    return Promise.resolve();
  }

  deleteTenant(tenantId: string): Promise<void> {
    const tenant = this.table.tenant(tenantId, this.now());
    for (const entry of tenant?.entries.newestFirst() ?? []) this.table.remove(entry);
    return Promise.resolve();
  }

  ping(): Promise<void> {
    return Promise.resolve();
  }

  close(): Promise<void> {
    return Promise.resolve();
  }

  private select(selector: KeySelector): Entry[] {
    return this.table.tenant(selector.tenantId, this.now())?.select(selector) ?? [];
  }
}
