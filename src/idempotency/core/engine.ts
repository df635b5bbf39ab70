import type { Receipt, ReceiptLedger } from '../ledger/receipt-ledger.js';
import { LedgerError } from '../ledger/transaction.js';
import type { IdempotencyStore } from '../ports/idempotency-store.js';
import type { RequestDigest, ScopedKey, StoredAnswer } from '../ports/model.js';
import type { AnswerCodec } from './answer-codec.js';
import { eventOf, expiryOf, nameOf, receiptOf, type Attempt, type KeyUse } from './attempt.js';
import { causeOf, type Reporter } from './events.js';
import { compareParameters } from './fingerprint.js';
import type { Keyring } from './keyring.js';
import { Lease } from './lease.js';
import type { LockManager } from './lock-manager.js';
import { withSteps } from './owner.js';
import type { Refusal } from './refusal.js';
import { IN_PROGRESS, LEDGER_UNAVAILABLE, STORE_UNAVAILABLE, UNREADABLE } from './result.js';
import { refused, statusOf, type Outcome, type Result, type Work } from './result.js';
import { WaitingRoom, type Wait } from './waiting-room.js';
import type { WorkContexts } from './work-context.js';

/** How a run ended, with the key's receipt if it has one by now. */
export interface Ended {
  readonly result: Result;
  readonly receipt?: Receipt;
}

/** Runs work that commits step by step, from the steps recorded so far. Rejects as a ledger does. */
export type StepRunner = (attempt: Attempt, work: Work, recorded: Receipt[]) => Promise<Ended>;

export interface EngineParts {
  readonly store: IdempotencyStore;
  readonly locks: LockManager;
  readonly codec: AnswerCodec;
  readonly keyring: Keyring;
  readonly contexts: WorkContexts;
  readonly reporter: Reporter;
  readonly ledger?: ReceiptLedger;
  /** Absent unless the ledger can keep steps. */
  readonly runSteps?: StepRunner;
}

const WAITING_PLACES = 2000;

/** Work that keeps failing to commit may be at fault itself, so persisting has an end. */
const MAX_PERSISTENT_RUNS = 20;
const WORTH_RETRYING = [IN_PROGRESS, STORE_UNAVAILABLE, LEDGER_UNAVAILABLE];

/** Rejecting is how a transaction is rolled back. */
const ROLLBACK = new Error('The work is rolled back');

/** A key's life, at every entry point: claim, look for a receipt, run, commit, finish. */
export class Engine {
  private readonly waitingRoom = new WaitingRoom(WAITING_PLACES);

  constructor(private readonly parts: EngineParts) {}

  get hasLedger(): boolean {
    return this.parts.ledger !== undefined;
  }

  /** Runs `work` unless the key has been used. Rejects only where the work may not run at all. */
  async execute(attempt: Attempt, work: Work): Promise<Result> {
    const { ledger, runSteps } = this.parts;
    if (attempt.steps && !runSteps) throw new Error('steps: true needs a receipt ledger');
    if (attempt.steps && ledger?.inTransaction) {
      throw new Error("steps: true can't be used inside a transaction");
    }
    if (ledger && attempt.hasNoRepeats) return (await this.run(ledger, attempt, work, [])).result;
    const result = attempt.wait?.persistent
      ? await this.persist(attempt, attempt.wait, work)
      : await this.claimAndRun(attempt, work);
    return this.report(attempt, result);
  }

  /** Runs work that has no key in a transaction, which ends as it would with a key. */
  async executeWithoutKey(name: string, work: Work): Promise<Result> {
    const ledger = this.parts.ledger as ReceiptLedger;
    try {
      const outcome = await this.transact(ledger, work, () => Promise.resolve());
      return { kind: 'ran', status: statusOf(outcome) };
    } catch (error) {
      // With no key to be in progress, the work's own answer to a lock's time-out stands.
      return error instanceof KeyTaken ? { kind: 'ran' } : this.ledgerFailure(name, error);
    }
  }

  private async claimAndRun(attempt: Attempt, work: Work): Promise<Result> {
    const { ledger, reporter } = this.parts;
    let lease = await this.claim(attempt);
    if (lease === IN_PROGRESS && attempt.wait && !attempt.wait.persistent) {
      await this.waitingRoom.wait(attempt.id.tenantId, attempt.wait, async () => {
        lease = await this.claim(attempt);
        return lease !== IN_PROGRESS;
      });
    }
    if (!(lease instanceof Lease)) return lease;

    reporter.keysInFlight++;
    try {
      return await (ledger
        ? this.runWithLedger(ledger, attempt, work, lease)
        : this.runWithoutLedger(attempt, work, lease));
    } finally {
      reporter.keysInFlight--;
    }
  }

  /** A lease on the key, or what the attempt gets from whoever has it. */
  private async claim(attempt: Attempt): Promise<Lease | Result> {
    const { locks, ledger } = this.parts;
    const first = await locks.claim(attempt).catch(() => undefined);
    if (!first) return STORE_UNAVAILABLE;
    if (first instanceof Lease) return first;
    if (first.kind === 'finished') {
      const result =
        this.findMismatch(attempt, first.request) ?? this.replay(attempt, first.answer);
      // The store has already counted a repeat that is the same to the letter.
      const isCounted = first.request.fingerprint === attempt.request.fingerprint;
      return isCounted ? result : this.countReplay(attempt.id, result);
    }
    const mismatch = this.findMismatch(attempt, first.request);
    if (!ledger || (!mismatch && !ledger.inTransaction)) return mismatch ?? IN_PROGRESS;
    // The ledger knows better: the store may have lost the key to an attempt that misuses it, or
    // the holder may be this very transaction, which has done the work already.
    const earlier = await this.lookUp(ledger, attempt);
    if (!Array.isArray(earlier)) return earlier.result;
    return earlier.length > 0 ? IN_PROGRESS : (mismatch ?? IN_PROGRESS);
  }

  private async runWithoutLedger(attempt: Attempt, work: Work, lease: Lease): Promise<Result> {
    const { locks, codec, contexts } = this.parts;
    const { id, request, secret, dataTtlMs: ttlMs } = attempt;
    const outcome = await contexts.enter({ attempt }, work);
    if (outcome.kind === 'answered' || outcome.kind === 'unanswered') {
      // Nothing can undo work that was done, so it must not be done again, answer or no answer.
      const kept = outcome.kind === 'answered' ? outcome.answer : { status: outcome.doneWith };
      const answer = codec.encode(id, kept, secret);
      await locks.finish(lease, { request, answer, ttlMs, hasReceipt: false });
    } else if (outcome.kind === 'failed' && outcome.handler === 'cut off') locks.letLapse(lease);
    else await locks.release(lease);
    return { kind: 'ran', status: statusOf(outcome) };
  }

  private async runWithLedger(
    ledger: ReceiptLedger,
    attempt: Attempt,
    work: Work,
    lease: Lease,
  ): Promise<Result> {
    const outer = ledger.unit;
    const earlier = await this.lookUp(ledger, attempt);
    let ended = Array.isArray(earlier) ? await this.run(ledger, attempt, work, earlier) : earlier;
    if (!ended.receipt && Array.isArray(earlier)) {
      // However this run ended, another holder's may have committed, and that answer is the key's.
      const winner = await this.lookUp(ledger, attempt);
      if (!Array.isArray(winner) && (winner.receipt || ended.result === IN_PROGRESS))
        ended = winner;
    }

    const { result, receipt } = ended;
    // Inside other work the key stays claimed, or the store could replay what is then rolled back.
    if (outer && receipt)
      await outer.afterEnd((isKept) => this.finish(lease, isKept ? receipt : undefined));
    else await this.finish(lease, receipt);
    return this.countReplay(attempt.id, result);
  }

  /** What the key's receipts give the attempt in place of a run, or else its recorded steps. */
  private async lookUp(ledger: ReceiptLedger, attempt: Attempt): Promise<Ended | Receipt[]> {
    const { id } = attempt;
    let receipts;
    try {
      receipts = await ledger.find(withSteps(id));
    } catch (error) {
      return { result: this.ledgerFailure(nameOf(attempt), error) };
    }
    const receipt = receipts.find(({ userId }) => userId === id.userId);
    // A step binds the key to its parameters, even once the key itself has been released.
    const first = receipt ?? receipts[0];
    const mismatch = first && this.findMismatch(attempt, first);
    if (receipt) return { receipt, result: mismatch ?? this.replay(attempt, receipt) };
    return mismatch ? { result: mismatch } : receipts;
  }

  /** Has a receipt only if this very run committed one. Never rejects. */
  private async run(
    ledger: ReceiptLedger,
    attempt: Attempt,
    work: Work,
    steps: Receipt[],
  ): Promise<Ended> {
    const { runSteps, contexts, codec } = this.parts;
    try {
      if (attempt.steps && runSteps) return await runSteps(attempt, work, steps);
      if (steps.length > 0)
        throw new LedgerError('its key has recorded steps, and it no longer has steps: true');

      let receipt: Receipt | undefined;
      const insertReceipt = async (outcome: Outcome): Promise<void> => {
        if (outcome.kind !== 'answered') return;
        const answer = codec.encode(attempt.id, outcome.answer, attempt.secret);
        receipt = receiptOf(attempt, answer, expiryOf(attempt));
        if (!(await ledger.insert(receipt))) throw new KeyTaken();
      };
      const outcome = await this.transact(
        ledger,
        () => contexts.enter({ attempt }, work),
        insertReceipt,
      );
      // The work's writes are undone, so its answer commits alone.
      if (!receipt) await ledger.transaction(() => insertReceipt(outcome));
      return { receipt, result: { kind: 'ran', status: statusOf(outcome) } };
    } catch (error) {
      return { result: this.ledgerFailure(nameOf(attempt), error) };
    }
  }

  /** Runs work in a transaction, which its outcome commits or rolls back. */
  private async transact(
    ledger: ReceiptLedger,
    work: Work,
    beforeCommit: (outcome: Outcome) => Promise<void>,
  ): Promise<Outcome> {
    let outcome = { kind: 'skipped' } as Outcome;
    const decide = async (): Promise<void> => {
      const { unit } = ledger;
      outcome = await work();
      if (outcome.kind === 'skipped') throw ROLLBACK;
      if (outcome.handler === 'ended') unit?.allowLateWork();
      if (outcome.handler !== 'cut off') await unit?.innerUnitsEnded();
      if (outcome.error !== undefined && ledger.isLockTimeout(outcome.error)) throw new KeyTaken();
      if (outcome.kind !== 'answered' || !outcome.keepsWrites) throw ROLLBACK;
      await beforeCommit(outcome);
    };
    await ledger.transaction(decide).catch((error: unknown) => {
      if (error !== ROLLBACK) throw error;
    });
    return outcome;
  }

  /** Gives the store the receipt's answer until the same expiry. With none, releases the key. */
  private finish(lease: Lease, receipt: Receipt | undefined): Promise<void> {
    const { locks } = this.parts;
    if (!receipt) return locks.release(lease);
    const { method, path, fingerprint, status, payload, expiresAt } = receipt;
    return locks.finish(lease, {
      request: { method, path, fingerprint },
      answer: { status, payload },
      ttlMs: Math.max(1, expiresAt.getTime() - Date.now()),
      hasReceipt: true,
    });
  }

  /** Tries again for as long as the key is held, or the store or the ledger is away. */
  private async persist(attempt: Attempt, wait: Wait, work: Work): Promise<Result> {
    let [result, runs] = [IN_PROGRESS, 0];
    const counted: Work = () => (runs++, work());
    const isOver = async (): Promise<boolean> => {
      result = await this.claimAndRun(attempt, counted);
      return !WORTH_RETRYING.includes(result) || runs === MAX_PERSISTENT_RUNS;
    };
    if (!(await isOver())) await this.waitingRoom.wait(attempt.id.tenantId, wait, isOver);
    return result;
  }

  /** The refusal for an attempt that is not a repeat of `first`. */
  private findMismatch(attempt: Attempt, first: RequestDigest): Result | undefined {
    const { method, path, fingerprint } = attempt.request;
    if (first.method !== method || first.path !== path) return refused(endpointMismatch(first));
    if (first.fingerprint === fingerprint) return undefined;
    const comparison = compareParameters(attempt.parameters, first.fingerprint, this.parts.keyring);
    if (comparison === 'unreadable') return this.unreadable(attempt);
    return comparison === 'different' ? refused({ code: 'parameters_mismatch' }) : undefined;
  }

  private replay(attempt: Attempt, answer: StoredAnswer): Result {
    const { status } = answer;
    const decoded = this.parts.codec.decode(attempt.id, answer);
    if (decoded.kind === 'kept') return { kind: 'replayed', status, content: decoded.content };
    return decoded.kind === 'not_kept'
      ? refused({ code: 'answer_not_kept', status })
      : this.unreadable(attempt);
  }

  private unreadable(attempt: Attempt): Result {
    this.parts.reporter.warn(
      `The record for the key of ${nameOf(attempt)} can't be read. ` +
        'Put the secret that made it back in IDEMPOTENCY_SECRETS, or delete the key.',
    );
    return UNREADABLE;
  }

  private ledgerFailure(name: string, error: unknown): Result {
    const { ledger, reporter } = this.parts;
    const result = resultOfFailure(ledger as ReceiptLedger, error);
    if (result.kind === 'aborted') reporter.error(`${name}: ${result.error.message}`);
    if (result === LEDGER_UNAVAILABLE)
      reporter.warn(`The receipt ledger failed for ${name}: ${causeOf(error)}`);
    return result;
  }

  private countReplay(id: ScopedKey, result: Result): Result {
    // Only a statistic: the replay doesn't wait for it, and the store's guard logs a failure.
    if (result.kind === 'replayed') this.parts.store.countReplay(id).catch(() => undefined);
    return result;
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
    const { store, ledger } = this.parts;
    for (const id of ids) if (await store.peek(id)) return id;
    for (const id of ids) {
      if ((await ledger?.find(withSteps(id)))?.length) return id;
    }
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
}

/** Another holder of the key got to the ledger first. */
export class KeyTaken extends Error {}

/** What an attempt gets when its ledger has rejected with this error. */
export function resultOfFailure(ledger: ReceiptLedger, error: unknown): Result {
  if (error instanceof KeyTaken || ledger.isLockTimeout(error)) return IN_PROGRESS;
  if (!(error instanceof LedgerError)) return LEDGER_UNAVAILABLE;
  return { kind: 'aborted', error: new Error(`not committed: ${error.message}`, { cause: error }) };
}

function endpointMismatch({ method, path }: RequestDigest): Refusal {
  return { code: 'endpoint_mismatch', method, path };
}
