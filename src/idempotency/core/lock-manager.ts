import { randomBytes } from 'node:crypto';
import type { Claim, IdempotencyStore } from '../ports/idempotency-store.js';
import type { RequestDigest, StoredAnswer } from '../ports/model.js';
import { eventOf, nameOf, type Attempt } from './attempt.js';
import { Backlog } from './backlog.js';
import { causeOf, type Reporter } from './events.js';
import { Lease } from './lease.js';

/** What a key is finished with. */
export interface Finish {
  readonly request: RequestDigest;
  readonly answer: StoredAnswer;
  readonly ttlMs: number;
  /** With a receipt to refill the store from, a claim that is gone need not be made good. */
  readonly hasReceipt: boolean;
}

const MAX_BACKLOG_KEYS = 10_000;
const MAX_BACKLOG_BYTES = 64 * 1024 * 1024;

/** Claims, renews, finishes and releases keys in the store, and makes up for calls that fail. */
export class LockManager {
  private readonly leases = new Set<Lease>();
  private timer?: NodeJS.Timeout;
  private wakeAt = Infinity;
  // Apart, so that the failed claims of a long outage can't crowd out an unsaved answer.
  private readonly saves = new Backlog(MAX_BACKLOG_KEYS);
  private readonly releases = new Backlog(MAX_BACKLOG_KEYS);
  private unsavedBytes = 0;
  private readonly tokenPrefix = randomBytes(9).toString('base64url');
  private claims = 0;

  constructor(
    private readonly store: IdempotencyStore,
    private readonly maxAgeMs: number,
    private readonly reporter: Reporter,
  ) {}

  /** A lease that is renewed from now on, or else who has the key. Rejects if the store is away. */
  async claim(attempt: Attempt): Promise<Lease | Exclude<Claim, { kind: 'won' }>> {
    const { id, request, lockTtlMs } = attempt;
    const owed = this.saves.settle(id) ?? this.releases.settle(id);
    if (owed) await owed;

    const owner = this.tokenPrefix + (this.claims++).toString(36);
    const lease = new Lease(attempt, owner, performance.now());
    try {
      const claim = await this.store.claim(id, { owner, request, lockTtlMs });
      if (claim.kind !== 'won') return claim;
    } catch (error) {
      // The claim may yet be carried out, or have been: follow it with its release.
      void this.sendRelease(lease);
      throw error;
    }
    this.keepAlive(lease);
    return lease;
  }

  /** Never rejects: if the store fails, the key stays held and the save is retried. */
  async finish(lease: Lease, finish: Finish): Promise<void> {
    this.letLapse(lease);
    try {
      if (!(await this.save(lease, finish))) this.reportLost(lease, 'taken');
    } catch (error) {
      this.reporter.emit({ type: 'save_failed', error, ...eventOf(lease) });
      this.reporter.warn(
        `The answer to ${nameOf(lease)} was not saved, and will be tried again: ${causeOf(error)}`,
      );
      this.saveLater(lease, finish);
    }
  }

  /** Never rejects: if the store fails, the release is retried until the claim has lapsed. */
  release(lease: Lease): Promise<void> {
    this.letLapse(lease);
    return this.sendRelease(lease);
  }

  /** Stops renewing, and leaves the key held for the rest of its lock TTL. */
  letLapse(lease: Lease): void {
    this.warnIfOutlived(lease, performance.now());
    this.leases.delete(lease);
  }

  /** The connection to the store broke, so it may come back without the claims that it had. */
  onDisconnect(): void {
    for (const lease of this.leases) lease.doubt();
  }

  async close(): Promise<void> {
    clearTimeout(this.timer);
    this.leases.clear();
    await Promise.all([this.saves.close(), this.releases.close()]);
  }

  private async save(lease: Lease, finish: Finish): Promise<boolean> {
    const { request, answer, ttlMs, hasReceipt } = finish;
    const { id, token: owner } = lease;
    const mayBeFree = (): boolean => !hasReceipt && lease.mayHaveLapsed(performance.now());
    const evenIfFree = mayBeFree();
    if (await this.store.finish(id, { owner, request, answer, ttlMs, evenIfFree })) return true;
    // The claim may have lapsed while the call was on its way.
    return !evenIfFree && mayBeFree() && this.save(lease, finish);
  }

  private saveLater(lease: Lease, finish: Finish): void {
    const { status, payload } = finish.answer;
    const fits = this.unsavedBytes + payload.length <= MAX_BACKLOG_BYTES;
    // A receipt has the answer, and refills the store once the claim has lapsed.
    if (!fits && finish.hasReceipt) return;
    // Past the budget only the fact that it ran is kept: a repeat gets 410, and no second run.
    const answer = fits ? finish.answer : { status, payload: Buffer.alloc(0) };
    const unsaved = { ...finish, answer };

    lease.doubt();
    lease.warned = true;
    this.keepAlive(lease);
    this.unsavedBytes += answer.payload.length;
    this.saves.add(lease.id, {
      run: () => this.save(lease, unsaved),
      deadline: performance.now() + (finish.hasReceipt ? lease.lockTtlMs : finish.ttlMs),
      done: () => {
        this.leases.delete(lease);
        this.unsavedBytes -= answer.payload.length;
      },
    });
  }

  private async sendRelease({ id, token, lockTtlMs }: Lease): Promise<void> {
    const run = (): Promise<boolean> => this.store.release(id, token);
    await run().catch(() => {
      this.releases.add(id, { run, deadline: performance.now() + lockTtlMs });
    });
  }

  private keepAlive(lease: Lease): void {
    this.leases.add(lease);
    this.wakeBy(lease.renewAt);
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
    for (const lease of this.leases) {
      this.warnIfOutlived(lease, now);
      if (lease.lost || now - lease.startedAt > Math.max(this.maxAgeMs, lease.lockTtlMs)) {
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
    const { id, token: owner, request, lockTtlMs } = lease;
    const renew = (): Promise<boolean> => this.store.renew(id, owner, lockTtlMs);
    let held = await renew();
    const lapsed = lease.mayHaveLapsed(performance.now());
    if (!held && lapsed && this.leases.has(lease)) {
      // The work still runs, so take the key back before a retry finds it free.
      const claim = await this.store.claim(id, { owner, request, lockTtlMs });
      held = claim.kind === 'won' || (await renew());
    }
    if (held) lease.confirm(sentAt);
    else if (this.leases.has(lease)) this.reportLost(lease, lapsed ? 'taken' : 'removed');
  }

  private warnIfOutlived(lease: Lease, now: number): void {
    if (lease.warned || now - lease.startedAt <= lease.lockTtlMs) return;
    lease.warned = true;
    this.reporter.warn(
      `${nameOf(lease)} outlived its lock of ${lease.lockTtlMs} ms, which is renewed while ` +
        'this process runs. If such requests are usual, raise IDEMPOTENCY_LOCK_TTL.',
    );
  }

  private reportLost(lease: Lease, state: 'taken' | 'removed'): void {
    if (lease.lost) return;
    lease.state = state;
    this.reporter.emit({ type: 'claim_lost', ...eventOf(lease) });
    this.reporter.warn(
      `${nameOf(lease)} lost its claim while it ran: the key lapsed or was deleted.`,
    );
  }
}
