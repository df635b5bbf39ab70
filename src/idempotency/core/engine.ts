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
import { IN_PROGRESS, LEDGER_UNAVAILABLE, STORE_UNAVAILABLE } from './result.js';
import type { Result, Work } from './result.js';
import { Transactions, type Transaction } from './transactions.js';
import type { Units } from './units.js';
import { WaitingRoom, type Wait } from './waiting-room.js';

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

/** Work that keeps failing to commit may be at fault itself, so persisting has an end. */
const MAX_PERSISTENT_RUNS = 20;
const WORTH_RETRYING = [IN_PROGRESS, STORE_UNAVAILABLE, LEDGER_UNAVAILABLE];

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
  async execute(attempt: Attempt, work: Work): Promise<Result> {
    const outer = this.transactions?.current();
    if (attempt.steps && !this.transactions) throw new Error('steps: true needs a receipt ledger');
    if (attempt.steps && outer) throw new Error("steps: true can't be used inside a transaction");
    const result = attempt.wait?.persistent
      ? this.persist(attempt, attempt.wait, work, outer)
      : this.runOnce(attempt, work, outer);
    outer?.joined.push(result);
    return this.report(attempt, await result);
  }

  private async runOnce(attempt: Attempt, work: Work, outer?: Transaction): Promise<Result> {
    let lease = await this.claim(attempt, outer);
    if (lease === IN_PROGRESS && attempt.wait && !attempt.wait.persistent) {
      await this.waitingRoom.wait(attempt.id.tenantId, attempt.wait, async () => {
        lease = await this.claim(attempt, outer);
        return lease !== IN_PROGRESS;
      });
    }
    if (!(lease instanceof Lease)) return lease;

    const { receipts } = this;
    const { reporter } = this.parts;
    reporter.keysInFlight++;
    try {
      return await (receipts
        ? this.runWithLedger(attempt, work, lease, receipts, outer)
        : this.runWithoutLedger(attempt, work, lease));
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
    // The store may have lost the key to the attempt that misuses it. The ledger knows better.
    const journal = receipts?.journalOf(attempt);
    const found = await receipts?.lookUp(attempt, journal);
    return found?.result ?? (journal?.hasSteps ? IN_PROGRESS : misuse);
  }

  private async runWithLedger(
    attempt: Attempt,
    work: Work,
    lease: Lease,
    receipts: Receipts,
    outer?: Transaction,
  ): Promise<Result> {
    const journal = receipts.journalOf(attempt);
    let found = await receipts.lookUp(attempt, journal);
    if (!found) {
      found = await receipts.runAndCommit(attempt, work, attempt.steps ? journal : undefined);
      // However this run ended, another holder's may have committed, and that answer is the key's.
      const winner = found.receipt ? undefined : await receipts.lookUp(attempt);
      if (winner?.receipt) found = winner;
    }

    const { result, receipt } = found;
    // The store must not replay what may yet be rolled back, so inside other work the ledger is asked.
    const settleByLedger = async (): Promise<void> =>
      this.settle(lease, await receipts.findCommitted(lease.id));
    if (outer && (receipt || outer.leases.has(lease))) {
      this.transactions?.holdUntilEnd(outer, lease, settleByLedger);
      return result;
    }
    const mayBeNested = receipt && attempt.calledByHost && !this.parts.ledger?.transactionEnd;
    await (mayBeNested ? settleByLedger() : this.settle(lease, receipt));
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

  /** Tries again for as long as the key is held, or the store or the ledger is away. */
  private async persist(
    attempt: Attempt,
    wait: Wait,
    work: Work,
    outer?: Transaction,
  ): Promise<Result> {
    let [result, runs] = [IN_PROGRESS, 0];
    const counted: Work = () => (runs++, work());
    const isOver = async (): Promise<boolean> => {
      result = await this.runOnce(attempt, counted, outer);
      return !WORTH_RETRYING.includes(result) || runs === MAX_PERSISTENT_RUNS;
    };
    if (!(await isOver())) await this.waitingRoom.wait(attempt.id.tenantId, wait, isOver);
    return result;
  }

  /** Tells the engine that some route has steps, whose keys no other route may take. */
  expectSteps(): void {
    if (this.receipts) this.receipts.expectsSteps = true;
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
