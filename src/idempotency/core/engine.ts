import type { IdempotencyStore } from '../ports/idempotency-store.js';
import type { ScopedKey } from '../ports/model.js';
import type { Receipt, ReceiptLedger } from '../ports/receipt-ledger.js';
import type { AnswerCodec } from './answer-codec.js';
import { eventOf, type Attempt, type KeyUse } from './attempt.js';
import type { Reporter } from './events.js';
import { endpointMismatch, Judge } from './judge.js';
import type { Keyring } from './keyring.js';
import { Lease } from './lease.js';
import type { LockManager } from './lock-manager.js';
import { finishOf } from './receipt.js';
import { Receipts } from './receipts.js';
import type { Refusal } from './refusal.js';
import { IN_PROGRESS, STORE_UNAVAILABLE, type Result, type Work } from './result.js';
import { Transactions, type Transaction } from './transactions.js';
import type { Units } from './units.js';
import { WaitingRoom } from './waiting-room.js';

export interface EngineParts {
  readonly store: IdempotencyStore;
  readonly locks: LockManager;
  readonly codec: AnswerCodec;
  readonly keyring: Keyring;
  readonly units: Units;
  readonly reporter: Reporter;
  readonly ledger?: ReceiptLedger;
}

const WAITING_PLACES = 2000;

/** A key's life, at every entry point: claim, look for a receipt, run, commit, finish. */
export class Engine {
  /** Absent without a ledger. */
  readonly transactions?: Transactions;
  private readonly receipts?: Receipts;
  private readonly judge: Judge;
  private readonly waitingRoom = new WaitingRoom(WAITING_PLACES);

  constructor(private readonly parts: EngineParts) {
    const { ledger, keyring, codec, units, reporter } = parts;
    const judge = (this.judge = new Judge(keyring, codec, reporter));
    if (!ledger) return;
    const transactions = (this.transactions = new Transactions(ledger, units));
    this.receipts = new Receipts({ ledger, transactions, codec, judge, reporter });
  }

  /** Runs `work` unless the key has been used. Rejects only where the work may not run at all. */
  execute(attempt: Attempt, work: Work): Promise<Result> {
    const outer = this.transactions?.current();
    if (attempt.steps && !this.transactions) throw new Error('steps: true needs a receipt ledger');
    if (attempt.steps && outer) throw new Error("steps: true can't be used inside a transaction");
    const result = this.runOnce(attempt, work, outer);
    outer?.joined.push(result);
    return result;
  }

  private async runOnce(attempt: Attempt, work: Work, outer?: Transaction): Promise<Result> {
    let lease = await this.claim(attempt, outer);
    if (attempt.wait && shouldWait(attempt, lease)) {
      await this.waitingRoom.wait(attempt.id.tenantId, attempt.wait, async () => {
        lease = await this.claim(attempt, outer);
        return !shouldWait(attempt, lease);
      });
    }
    if (!(lease instanceof Lease)) return this.report(attempt, lease);

    const { receipts } = this;
    const { reporter } = this.parts;
    reporter.keysInFlight++;
    try {
      const result = await (receipts
        ? this.runWithLedger(attempt, work, lease, receipts, outer)
        : this.runWithoutLedger(attempt, work, lease));
      return this.report(attempt, result);
    } finally {
      reporter.keysInFlight--;
    }
  }

  /** A lease on the key, or what the attempt gets from whoever has it. */
  private async claim(attempt: Attempt, outer?: Transaction): Promise<Lease | Result> {
    const { judge, receipts } = this;
    const joined = this.transactions?.leaseOf(attempt.id, outer);
    if (joined instanceof Lease) return joined;
    if (joined) await joined;

    let first;
    try {
      first = await this.parts.locks.claim(attempt);
    } catch {
      return STORE_UNAVAILABLE;
    }
    if (first instanceof Lease) return first;
    if (first.kind === 'finished') {
      const result = judge.repeat(attempt, first.request, first.answer);
      // The store has counted a repeat that is the same to the letter.
      const counted = first.request.fingerprint === attempt.request.fingerprint;
      return counted ? result : this.countReplay(attempt.id, result);
    }
    const misuse = judge.misuse(attempt, first.request);
    if (!misuse) return IN_PROGRESS;
    // The store may have lost the key to the attempt that misuses it. The receipt knows better.
    return (await receipts?.lookUp(attempt))?.result ?? misuse;
  }

  private async runWithLedger(
    attempt: Attempt,
    work: Work,
    lease: Lease,
    receipts: Receipts,
    outer?: Transaction,
  ): Promise<Result> {
    const journal = attempt.steps ? receipts.openJournal(attempt) : undefined;
    let found = await receipts.lookUp(attempt, journal);
    if (!found) {
      found = await receipts.runAndCommit(attempt, work, journal);
      // However this run ended, another holder's may have committed, and that answer is the key's.
      const winner = found.receipt ? undefined : await receipts.lookUp(attempt);
      if (winner?.receipt) found = winner;
    }

    const { result, receipt } = found;
    if (outer && (receipt || outer.leases.has(lease))) {
      // The store must not replay what may yet be rolled back.
      this.transactions?.holdUntilEnd(outer, lease, async () =>
        this.settle(lease, await receipts.find(lease.id).catch(() => undefined)),
      );
      return result;
    }
    await this.settle(lease, receipt);
    return this.countReplay(attempt.id, result);
  }

  private settle(lease: Lease, receipt: Receipt | undefined): Promise<void> {
    const { locks } = this.parts;
    return receipt ? locks.finish(lease, finishOf(receipt)) : locks.release(lease);
  }

  private async runWithoutLedger(attempt: Attempt, work: Work, lease: Lease): Promise<Result> {
    const { locks, codec, units } = this.parts;
    const { id, request, secret, dataTtlMs: ttlMs } = attempt;
    const { status, answer, doneWith, stillRunning } = await units.enter({ attempt }, work);
    // Nothing can undo work that was done, so it must not be done again, answer or no answer.
    const kept = answer ?? (doneWith === undefined ? undefined : { status: doneWith });
    if (kept) {
      const stored = codec.encode(id, kept, secret);
      await locks.finish(lease, { request, answer: stored, ttlMs, hasReceipt: false });
    } else if (stillRunning) locks.letLapse(lease);
    else await locks.release(lease);
    return { kind: 'ran', status };
  }

  /** A read claims nothing: it only asks the store whether its key belongs to a write. */
  checkRead({ id }: KeyUse): Promise<Refusal | undefined> {
    return this.parts.store.peek(id).then(
      (first) => first && endpointMismatch(first),
      () => ({ code: 'store_unavailable' }),
    );
  }

  /** The first of these keys that the store knows, or else the ledger. Rejects if it is away. */
  async firstUsed(ids: readonly ScopedKey[]): Promise<ScopedKey | undefined> {
    for (const id of ids) if (await this.parts.store.peek(id)) return id;
    for (const id of ids) if (await this.receipts?.isUsed(id)) return id;
    return undefined;
  }

  /** Tells listeners and the trace of a result, also of a refusal that came before any claim. */
  report(use: KeyUse, result: Result): Result {
    const { reporter } = this.parts;
    reporter.trace(result);
    if (!reporter.observed) return result;
    if (result.kind === 'refused') {
      reporter.emit({ type: 'refused', code: result.refusal.code, ...eventOf(use) });
    } else if (result.kind === 'aborted') {
      reporter.emit({ type: 'ran', status: 500, ...eventOf(use) });
    } else if (result.status !== undefined) {
      reporter.emit({ type: result.kind, status: result.status, ...eventOf(use) });
    }
    return result;
  }

  /** Sends away whoever waits for a key. Work that runs goes on. */
  stopWaiting(): void {
    this.waitingRoom.close();
  }

  private countReplay(id: ScopedKey, result: Result): Result {
    // Only a statistic: the replay doesn't wait for it, and the store's guard logs a failure.
    if (result.kind === 'replayed') this.parts.store.countReplay(id).catch(() => undefined);
    return result;
  }
}

function shouldWait({ wait }: Attempt, claim: Lease | Result): boolean {
  return claim === IN_PROGRESS || (claim === STORE_UNAVAILABLE && wait?.persistent === true);
}
