import { causeOf, type Reporter } from '../core/events.js';
import type { KeySelector, RequestDigest, ScopedKey } from '../ports/model.js';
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
} from '../ports/idempotency-store.js';

const WARNING_INTERVAL_MS = 10_000;

/** Any store, with a time limit on each call, its latency reported and its failures logged. */
export class GuardedStore extends IdempotencyStore {
  private warnedAt = -Infinity;

  constructor(
    private readonly store: IdempotencyStore,
    private readonly timeoutMs: number,
    private readonly reporter: Reporter,
  ) {
    super();
  }

  get info(): StoreInfo {
    return this.store.info;
  }

  claim(id: ScopedKey, bid: ClaimRequest): Promise<Claim> {
    return this.guard('claim', () => this.store.claim(id, bid));
  }

  renew(id: ScopedKey, owner: string, lockTtlMs: number): Promise<boolean> {
    return this.guard('renew', () => this.store.renew(id, owner, lockTtlMs));
  }

  finish(id: ScopedKey, completion: Completion): Promise<boolean> {
    return this.guard('finish', () => this.store.finish(id, completion));
  }

  release(id: ScopedKey, owner: string): Promise<boolean> {
    return this.guard('release', () => this.store.release(id, owner));
  }

  peek(id: ScopedKey): Promise<RequestDigest | undefined> {
    return this.guard('peek', () => this.store.peek(id));
  }

  countReplay(id: ScopedKey): Promise<void> {
    return this.guard('countReplay', () => this.store.countReplay(id));
  }

  list(query: ListQuery): Promise<KeyPage> {
    return this.guard('list', () => this.store.list(query));
  }

  count(tenantId: string): Promise<KeyCounts> {
    return this.guard('count', () => this.store.count(tenantId));
  }

  find(selector: KeySelector): Promise<KeyRecord[]> {
    return this.guard('find', () => this.store.find(selector));
  }

  delete(selector: KeySelector): Promise<void> {
    return this.guard('delete', () => this.store.delete(selector));
  }

  /** Has no limit as a whole: it takes as long as the tenant has keys. */
  deleteTenant(tenantId: string): Promise<void> {
    return this.store.deleteTenant(tenantId);
  }

  ping(): Promise<void> {
    return this.guard('ping', () => this.store.ping());
  }

  close(): Promise<void> {
    return this.store.close();
  }

  private guard<T>(operation: string, call: () => Promise<T>): Promise<T> {
    const startedAt = performance.now();
    return new Promise<T>((resolve, reject) => {
      const result = call();
      let timer: NodeJS.Timeout | undefined;
      const settle = (failed: boolean): boolean => {
        if (!timer) return false;
        clearTimeout(timer);
        timer = undefined;
        if (this.reporter.observed) {
          const durationMs = performance.now() - startedAt;
          this.reporter.emit({ type: 'store_call', operation, durationMs, failed });
        }
        return true;
      };
      const fail = (error: unknown): void => {
        if (!settle(true)) return;
        this.warn(operation, error);
        reject(error instanceof Error ? error : new Error(causeOf(error)));
      };
      timer = setTimeout(() => {
        // After a stall of this process the reply may be waiting, unread: give it one turn.
        setImmediate(fail, new Error(`no answer within ${this.timeoutMs} ms`));
      }, this.timeoutMs);
      result.then((value) => {
        if (settle(false)) resolve(value);
      }, fail);
    });
  }

  private warn(operation: string, error: unknown): void {
    const now = performance.now();
    if (now - this.warnedAt < WARNING_INTERVAL_MS) return;
    this.warnedAt = now;
    this.reporter.warn(`The idempotency store failed on ${operation}: ${causeOf(error)}`);
  }
}
