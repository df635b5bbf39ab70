import { randomBytes } from 'node:crypto';
import type { Claim, IdempotencyStore } from '../ports/idempotency-store.js';
import { eventOf, nameOf, type Attempt } from './attempt.js';
import { Backlog } from './backlog.js';
import { causeOf, type Reporter } from './events.js';
import { Lease } from './lease.js';
import type { RequestDigest, StoredAnswer } from '../ports/model.js';
import { Renewer } from './renewer.js';

export type Acquisition =
  | { readonly kind: 'won'; readonly lease: Lease }
  | { readonly kind: 'unavailable' }
  | Exclude<Claim, { kind: 'won' }>;

export interface FinishedUse {
  readonly request: RequestDigest;
  readonly answer: StoredAnswer;
  readonly ttlMs: number;
  /** With a receipt to refill the store from, a claim that is gone need not be made good. */
  readonly hasReceipt: boolean;
}

const MAX_BACKLOG_KEYS = 10_000;
const MAX_BACKLOG_BYTES = 64 * 1024 * 1024;

/** Takes, keeps, finishes and frees keys in the store, and makes up for calls that fail. */
export class KeyHolder {
  private readonly renewer: Renewer;
  // Apart, so that the failed claims of a long outage can't crowd out an unsaved answer.
  private readonly saves = new Backlog(MAX_BACKLOG_KEYS);
  private readonly releases = new Backlog(MAX_BACKLOG_KEYS);
  private readonly ownerPrefix = randomBytes(9).toString('base64url');
  private claims = 0;
  private unsavedBytes = 0;

  constructor(
    private readonly store: IdempotencyStore,
    lockMaxAgeMs: number,
    private readonly reporter: Reporter,
  ) {
    this.renewer = new Renewer(store, lockMaxAgeMs, reporter);
  }

  async acquire(attempt: Attempt): Promise<Acquisition> {
    const { id, request, lockTtlMs } = attempt;
    const owed = this.saves.settle(id) ?? this.releases.settle(id);
    if (owed && !(await succeeds(owed))) return { kind: 'unavailable' };

    const owner = this.ownerPrefix + (this.claims++).toString(36);
    const sentAt = performance.now();
    let claim: Claim;
    try {
      claim = await this.store.claim(id, { owner, request, lockTtlMs });
    } catch {
      // The claim may yet be carried out, or have been: follow it with its release.
      void this.release(attempt, owner);
      return { kind: 'unavailable' };
    }
    if (claim.kind !== 'won') return claim;
    const lease = new Lease(attempt, owner, sentAt);
    this.renewer.add(lease);
    return { kind: 'won', lease };
  }

  /** Never rejects: if the store fails, the key stays held and the save is retried. */
  async finish(lease: Lease, use: FinishedUse): Promise<void> {
    this.renewer.warnIfOutlived(lease, performance.now());
    this.renewer.remove(lease);
    try {
      if (!(await this.save(lease, use))) this.renewer.reportLost(lease, 'taken');
    } catch (error) {
      this.reporter.emit({ type: 'save_failed', error, ...eventOf(lease.attempt) });
      this.reporter.warn(
        `The answer to ${nameOf(lease.attempt)} was not saved, and will be tried again: ${causeOf(error)}`,
      );
      this.saveLater(lease, use);
    }
  }

  /** Never rejects: if the store fails, the release is retried until the claim has lapsed. */
  free(lease: Lease): Promise<void> {
    this.renewer.warnIfOutlived(lease, performance.now());
    this.renewer.remove(lease);
    return this.release(lease.attempt, lease.owner);
  }

  /** Stops renewing, and leaves the key held for the rest of its lock TTL. */
  letLapse(lease: Lease): void {
    this.renewer.remove(lease);
  }

  /** The connection to the store broke, so it may come back without the claims that it had. */
  doubtClaims(): void {
    this.renewer.doubtAll();
  }

  async close(): Promise<void> {
    this.renewer.close();
    await Promise.all([this.saves.close(), this.releases.close()]);
  }

  private save(
    lease: Lease,
    { request, answer, ttlMs, hasReceipt }: FinishedUse,
  ): Promise<boolean> {
    const { attempt, owner } = lease;
    const evenIfFree = !hasReceipt && lease.mayHaveLapsed(performance.now());
    return this.store.finish(attempt.id, { owner, request, answer, ttlMs, evenIfFree });
  }

  private saveLater(lease: Lease, use: FinishedUse): void {
    const { id, lockTtlMs } = lease.attempt;
    const { status, payload } = use.answer;
    const fits = this.unsavedBytes + payload.length <= MAX_BACKLOG_BYTES;
    // A receipt has the answer, and refills the store once the claim has lapsed.
    if (!fits && use.hasReceipt) return;
    // Past the budget only the fact that it ran is kept: a repeat gets 410, and no second run.
    const answer = fits ? use.answer : { status, payload: Buffer.alloc(0) };
    const unsaved = { ...use, answer };

    lease.doubt();
    lease.warned = true;
    this.renewer.add(lease);
    this.unsavedBytes += answer.payload.length;
    this.saves.add(id, {
      run: () => this.save(lease, unsaved),
      deadline: performance.now() + (use.hasReceipt ? lockTtlMs : use.ttlMs),
      done: () => {
        this.renewer.remove(lease);
        this.unsavedBytes -= answer.payload.length;
      },
    });
  }

  private async release({ id, lockTtlMs }: Attempt, owner: string): Promise<void> {
    const run = (): Promise<boolean> => this.store.release(id, owner);
    if (await succeeds(run())) return;
    this.releases.add(id, { run, deadline: performance.now() + lockTtlMs });
  }
}

function succeeds(call: Promise<unknown>): Promise<boolean> {
  return call.then(
    () => true,
    () => false,
  );
}
