import { causeOf, type Reporter } from '../core/events.js';
import { withTimeout } from '../core/timeout.js';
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

const ignore = (): void => undefined;

/** Any store, with a time limit on each call, its latency reported and its failures logged. */
export class GuardedStore extends IdempotencyStore {
  private warnedAt = -Infinity;
  /** Claims that ran out of time and may yet be carried out, by owner. */
  private readonly overdue = new Map<string, Promise<Claim>>();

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

  claim(id: ScopedKey, claim: ClaimRequest): Promise<Claim> {
    let call: Promise<Claim> | undefined;
    return this.guard(
      'claim',
      () => (call = this.store.claim(id, claim)),
      () => {
        if (!call) return;
        const forget = (): void => void this.overdue.delete(claim.owner);
        this.overdue.set(claim.owner, call);
        call.then(forget, forget);
      },
    );
  }

  renew(id: ScopedKey, owner: string, lockTtlMs: number): Promise<boolean> {
    return this.guard('renew', () => this.store.renew(id, owner, lockTtlMs));
  }

  finish(id: ScopedKey, completion: Completion): Promise<boolean> {
    return this.guard('finish', () => this.store.finish(id, completion));
  }

  release(id: ScopedKey, owner: string): Promise<boolean> {
    const release = (): Promise<boolean> =>
      this.guard('release', () => this.store.release(id, owner));
    // Over several connections a release can overtake its claim, so another follows the claim.
    this.overdue.get(owner)?.then(release).catch(ignore);
    this.overdue.delete(owner);
    return release();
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

  private async guard<T>(
    operation: string,
    call: () => Promise<T>,
    onFailure?: () => void,
  ): Promise<T> {
    const startedAt = performance.now();
    let failed = false;
    try {
      return await withTimeout(call(), this.timeoutMs);
    } catch (error) {
      failed = true;
      onFailure?.();
      this.warn(operation, error);
      throw error;
    } finally {
      if (this.reporter.observed) {
        const durationMs = performance.now() - startedAt;
        this.reporter.emit({ type: 'store_call', operation, durationMs, failed });
      }
    }
  }

  private warn(operation: string, error: unknown): void {
    const now = performance.now();
    if (now - this.warnedAt < WARNING_INTERVAL_MS) return;
    this.warnedAt = now;
    this.reporter.warn(`The idempotency store failed on ${operation}: ${causeOf(error)}`);
  }
}
