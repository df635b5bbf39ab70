import type { IdempotencyStore } from '../ports/idempotency-store.js';
import { eventOf, nameOf } from './attempt.js';
import type { Reporter } from './events.js';
import { LeaseList } from './lease-list.js';
import type { Lease } from './lease.js';

/** Keeps claims alive while their requests run. One timer serves them all. */
export class Renewer {
  private readonly leases = new LeaseList();
  private timer?: NodeJS.Timeout;
  private wakeAt = Infinity;

  constructor(
    private readonly store: IdempotencyStore,
    private readonly maxAgeMs: number,
    private readonly reporter: Reporter,
  ) {}

  add(lease: Lease): void {
    this.leases.add(lease);
    this.wakeBy(lease.renewAt);
  }

  remove(lease: Lease): void {
    this.leases.delete(lease);
  }

  doubtAll(): void {
    for (const lease of this.leases.all()) lease.doubt();
  }

  close(): void {
    clearTimeout(this.timer);
    this.leases.clear();
  }

  warnIfOutlived(lease: Lease, now: number): void {
    const { lockTtlMs } = lease.attempt;
    if (lease.warned || now - lease.startedAt <= lockTtlMs) return;
    lease.warned = true;
    this.reporter.warn(
      `${nameOf(lease.attempt)} outlived its lock of ${lockTtlMs} ms, which is renewed while ` +
        'this process runs. If such requests are usual, raise IDEMPOTENCY_LOCK_TTL.',
    );
  }

  reportLost(lease: Lease, state: 'taken' | 'removed'): void {
    if (lease.lost) return;
    lease.state = state;
    this.reporter.emit({ type: 'claim_lost', ...eventOf(lease.attempt) });
    this.reporter.warn(
      `${nameOf(lease.attempt)} lost its claim while it ran: the key lapsed or was deleted.`,
    );
  }

  private wakeBy(time: number): void {
    if (time >= this.wakeAt) return;
    this.wakeAt = time;
    clearTimeout(this.timer);
    const delayMs = Math.max(1, Math.ceil(time - performance.now()));
    this.timer = setTimeout(() => this.renewDue(), delayMs).unref();
  }

  private renewDue(): void {
    const now = performance.now();
    let next = Infinity;
    for (const lease of this.leases.all()) {
      this.warnIfOutlived(lease, now);
      const maxAgeMs = Math.max(this.maxAgeMs, lease.attempt.lockTtlMs);
      if (lease.lost || now - lease.startedAt > maxAgeMs) {
        this.leases.delete(lease);
        continue;
      }
      // Renewing a little early gathers many claims into one pass.
      if (lease.renewAt - now <= lease.renewalIntervalMs / 4) {
        lease.renewAt = now + lease.renewalIntervalMs;
        this.renew(lease, now).catch(() => lease.doubt());
      }
      next = Math.min(next, lease.renewAt);
    }
    this.wakeAt = Infinity;
    this.wakeBy(next);
  }

  private async renew(lease: Lease, sentAt: number): Promise<void> {
    const { owner } = lease;
    const { id, request, lockTtlMs } = lease.attempt;
    const renew = (): Promise<boolean> => this.store.renew(id, owner, lockTtlMs);
    let held = await renew();
    const lapsed = lease.mayHaveLapsed(performance.now());
    if (!held && lapsed && this.leases.has(lease)) {
      // The request still runs, so take the key back before a retry finds it free.
      const claim = await this.store.claim(id, { owner, request, lockTtlMs });
      held = claim.kind === 'won' || (await renew());
    }
    if (held) lease.confirm(sentAt);
    else if (this.leases.has(lease)) this.reportLost(lease, lapsed ? 'taken' : 'removed');
  }
}
