import type { Receipt, ReceiptLedger } from '../ports/receipt-ledger.js';
import { runWithReceipt } from './run-with-receipt.js';
import type { IdempotencyStore } from '../ports/idempotency-store.js';
import type { Answer, AnswerCodec } from './answer-codec.js';
import { nameOf, type Attempt } from './attempt.js';
import { causeOf, type Reporter } from './events.js';
import type { KeyHolder } from './key-holder.js';
import type { Keyring } from './keyring.js';
import type { Lease } from './lease.js';
import type { ScopedKey } from '../ports/model.js';
import type { Refusal } from './refusal.js';
import type { Route } from './route-outcome.js';
import {
  endpointMismatch,
  IN_PROGRESS,
  judge,
  UNAVAILABLE,
  type FirstUse,
  type Verdict,
} from './verdict.js';
import { WaitingRoom, type Patience } from './waiting-room.js';

/** `ran` means that the route's own answer stands, and may now be sent. */
export type Result = Verdict | { readonly kind: 'ran'; readonly status: number };

export interface EngineParts {
  readonly store: IdempotencyStore;
  readonly ledger?: ReceiptLedger;
  readonly holder: KeyHolder;
  readonly keyring: Keyring;
  readonly codec: AnswerCodec;
  readonly reporter: Reporter;
}

const MAX_WAITERS = 1000;

/** Runs each key's route once: claim, look for a receipt, run, commit, save. */
export class Engine {
  private readonly waitingRoom = new WaitingRoom(MAX_WAITERS);

  constructor(private readonly parts: EngineParts) {}

  async execute(attempt: Attempt, route: Route, patience?: Patience): Promise<Result> {
    const admit = (): Promise<Lease | Verdict> => this.admit(attempt);
    let admission = await admit();
    if (admission === IN_PROGRESS && patience) {
      admission = await this.waitingRoom.wait<Lease | Verdict>(patience, IN_PROGRESS, admit);
    }
    if ('kind' in admission) return admission;
    const { ledger } = this.parts;
    return ledger ? this.runInLedger(admission, route, ledger) : this.run(admission, route);
  }

  /** A read only asks the store whether its key belongs to a write. */
  async checkRead(id: ScopedKey): Promise<Refusal | undefined> {
    try {
      const first = await this.parts.store.peek(id);
      return first && endpointMismatch(first);
    } catch {
      return { code: 'store_unavailable' };
    }
  }

  /** The first of these keys that the store knows, or else the ledger. Rejects if it is away. */
  async firstUsed(ids: readonly ScopedKey[]): Promise<ScopedKey | undefined> {
    const { store, ledger } = this.parts;
    for (const id of ids) if (await store.peek(id)) return id;
    for (const id of ids) if ((await ledger?.find(id))?.length) return id;
    return undefined;
  }

  private async admit(attempt: Attempt): Promise<Lease | Verdict> {
    const acquired = await this.parts.holder.acquire(attempt);
    if (acquired.kind === 'won') return acquired.lease;
    if (acquired.kind === 'unavailable') return UNAVAILABLE;

    const verdict = this.judge(attempt, acquired);
    if (acquired.kind === 'running' && verdict !== IN_PROGRESS) {
      return (await this.judgeByReceipt(attempt)) ?? verdict;
    }
    const counted = acquired.request.fingerprint === attempt.request.fingerprint;
    if (verdict.kind === 'replay' && !counted) this.countReplay(attempt.id);
    return verdict;
  }

  /**
   * A claim says nothing final: the store may have lost the key to a request that misuses it, and
   * the client whose write has committed must not be told that its own retry is the misuse.
   */
  private async judgeByReceipt(attempt: Attempt): Promise<Verdict | undefined> {
    const { ledger } = this.parts;
    const receipt = ledger && (await this.findReceipt(attempt, ledger));
    if (receipt === 'unavailable') return UNAVAILABLE;
    return receipt && this.judge(attempt, { request: receipt, answer: receipt });
  }

  private async run(lease: Lease, route: Route): Promise<Result> {
    const { holder, codec } = this.parts;
    const { id, request, secret, dataTtlMs } = lease.attempt;
    const outcome = await route();
    const finish = (answer: Answer): Promise<void> => {
      const stored = codec.encode(id, answer, secret);
      return holder.finish(lease, { request, answer: stored, ttlMs: dataTtlMs, hasReceipt: false });
    };
    if (outcome.kind === 'answered') {
      await finish(outcome.answer);
      return { kind: 'ran', status: outcome.answer.status };
    }
    // Without a ledger nothing can undo the handler's work, so it must not be done again.
    if (outcome.succeededWith !== undefined) await finish({ status: outcome.succeededWith });
    else if (mayStillBeRunning(outcome.error)) holder.letLapse(lease);
    else await holder.free(lease);
    return { kind: 'ran', status: outcome.status };
  }

  private async runInLedger(lease: Lease, route: Route, ledger: ReceiptLedger): Promise<Result> {
    const { attempt } = lease;
    const earlier = await this.findReceipt(attempt, ledger);
    if (earlier === 'unavailable') return this.giveUp(lease, UNAVAILABLE);
    if (earlier) return this.answerFrom(earlier, lease);

    const commit = await runWithReceipt(ledger, route, (answer) => this.receipt(attempt, answer));
    if (commit.kind === 'committed') {
      await this.saveReceipt(commit.receipt, lease);
      return { kind: 'ran', status: commit.receipt.status };
    }
    if (commit.kind === 'ledger_failed') this.warnOfLedger(attempt, commit.error);

    // However this run ended, another holder's may have committed, and that answer is the key's.
    const winner = await this.findReceipt(attempt, ledger);
    if (winner && winner !== 'unavailable') return this.answerFrom(winner, lease);
    switch (commit.kind) {
      case 'route_failed':
        return this.giveUp(lease, { kind: 'ran', status: commit.status });
      case 'contended':
        return this.giveUp(lease, IN_PROGRESS);
      case 'ledger_failed':
        return this.giveUp(lease, UNAVAILABLE);
    }
  }

  private async giveUp(lease: Lease, result: Result): Promise<Result> {
    await this.parts.holder.free(lease);
    return result;
  }

  private async findReceipt(
    attempt: Attempt,
    ledger: ReceiptLedger,
  ): Promise<Receipt | 'unavailable' | undefined> {
    try {
      return (await ledger.find(attempt.id))[0];
    } catch (error) {
      this.warnOfLedger(attempt, error);
      return 'unavailable';
    }
  }

  private async answerFrom(receipt: Receipt, lease: Lease): Promise<Verdict> {
    await this.saveReceipt(receipt, lease);
    const verdict = this.judge(lease.attempt, { request: receipt, answer: receipt });
    if (verdict.kind === 'replay') this.countReplay(lease.attempt.id);
    return verdict;
  }

  private saveReceipt(receipt: Receipt, lease: Lease): Promise<void> {
    const { method, path, fingerprint, status, payload, expiresAt } = receipt;
    return this.parts.holder.finish(lease, {
      request: { method, path, fingerprint },
      answer: { status, payload },
      ttlMs: Math.max(1, expiresAt.getTime() - Date.now()),
      hasReceipt: true,
    });
  }

  private receipt({ id, request, secret, dataTtlMs }: Attempt, answer: Answer): Receipt {
    const now = Date.now();
    const { status, payload } = this.parts.codec.encode(id, answer, secret);
    return {
      tenantId: id.tenantId,
      userId: id.userId,
      key: id.key,
      method: request.method,
      path: request.path,
      fingerprint: request.fingerprint,
      status,
      payload,
      createdAt: new Date(now),
      expiresAt: new Date(now + dataTtlMs),
    };
  }

  private judge(attempt: Attempt, first: FirstUse): Verdict {
    const verdict = judge(attempt, first, this.parts.keyring, this.parts.codec);
    if (verdict !== 'unreadable') return verdict;
    this.parts.reporter.warn(
      `The record for the key of ${nameOf(attempt)} can't be read. ` +
        'Put the secret that made it back in IDEMPOTENCY_SECRETS, or delete the key.',
    );
    return UNAVAILABLE;
  }

  private countReplay(id: ScopedKey): void {
    // Only a statistic: the replay doesn't wait for it, and the store's guard logs a failure.
    this.parts.store.countReplay(id).catch(() => undefined);
  }

  private warnOfLedger(attempt: Attempt, error: unknown): void {
    this.parts.reporter.warn(`The receipt ledger failed for ${nameOf(attempt)}: ${causeOf(error)}`);
  }
}

/** An rxjs `timeout()` nearer to the handler stops waiting for it, but can't stop it. */
function mayStillBeRunning(error: unknown): boolean {
  return error instanceof Error && error.name === 'TimeoutError' && 'info' in error;
}
