import type { RequestDigest, ScopedKey } from '../ports/model.js';
import type { Attempt } from './attempt.js';

const RENEWALS_PER_TTL = 3;

/** What this process knows of a claim that it won. Times are those of `performance.now()`. */
export class Lease {
  // Not the whole attempt: V8 keeps what a busy Map has held until a full garbage collection.
  readonly id: ScopedKey;
  readonly request: RequestDigest;
  readonly lockTtlMs: number;
  /** `removed` means that the claim vanished while it should have held: an admin deleted it. */
  state: 'held' | 'in_doubt' | 'taken' | 'removed' = 'held';
  warned = false;
  renewAt: number;
  private confirmedAt: number;

  constructor(
    { id, request, lockTtlMs }: Attempt,
    readonly token: string,
    readonly startedAt: number,
  ) {
    this.id = id;
    this.request = request;
    this.lockTtlMs = lockTtlMs;
    this.confirmedAt = startedAt;
    this.renewAt = startedAt + this.renewalIntervalMs;
  }

  get renewalIntervalMs(): number {
    return this.lockTtlMs / RENEWALS_PER_TTL;
  }

  get lost(): boolean {
    return this.state === 'taken' || this.state === 'removed';
  }

  /** The store has granted a full lock TTL to a call that was sent at this time. */
  confirm(sentAt: number): void {
    if (this.lost) return;
    this.state = 'held';
    this.confirmedAt = sentAt;
  }

  /** A store call failed, so the store may have restarted without the claim. */
  doubt(): void {
    if (this.state === 'held') this.state = 'in_doubt';
  }

  /** Whether a missing claim is explained by a pause or an outage, rather than by an admin. */
  mayHaveLapsed(now: number): boolean {
    if (this.state !== 'held') return this.state !== 'removed';
    return now - this.confirmedAt >= this.lockTtlMs;
  }
}
