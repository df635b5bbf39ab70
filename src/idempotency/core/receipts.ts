import type { ScopedKey } from '../ports/model.js';
import type { Receipt } from '../ports/receipt-ledger.js';
import type { Answer } from './answer-codec.js';
import { nameOf, type Attempt } from './attempt.js';
import { causeOf } from './events.js';
import { Journal, type JournalParts } from './journal.js';
import { withoutStep } from './owner.js';
import { receiptOf } from './receipt.js';
import { IN_PROGRESS, LEDGER_UNAVAILABLE, type Outcome, type Result, type Work } from './result.js';
import { TransactionAborted } from './transactions.js';

/** A result, and the key's receipt if it has one by now. */
interface Receipted {
  readonly result: Result;
  readonly receipt?: Receipt;
}

/** The engine's dealings with the ledger: work and its receipt commit together, or not at all. */
export class Receipts {
  expectsSteps = false;

  constructor(private readonly parts: JournalParts) {}

  /** Asks from outside any transaction. Undefined also if the ledger can't say. */
  findCommitted(id: ScopedKey): Promise<Receipt | undefined> {
    return this.parts.transactions.outside(() => this.find(id)).catch(() => undefined);
  }

  /** Whether the key or one of its steps has a receipt. */
  async isUsed({ tenantId, userId, key }: ScopedKey): Promise<boolean> {
    const receipts = await this.parts.ledger.find({ tenantId, key });
    return receipts.some((receipt) => withoutStep(receipt).userId === userId);
  }

  /** Undefined where the key can have no steps. */
  journalOf(attempt: Attempt): Journal | undefined {
    return attempt.steps || this.expectsSteps ? new Journal(attempt, this.parts) : undefined;
  }

  /** What the attempt gets in place of a run, by the key's receipt or its steps. Never rejects. */
  async lookUp(attempt: Attempt, journal?: Journal): Promise<Receipted | undefined> {
    try {
      const receipt = await (journal?.read() ?? this.find(attempt.id));
      if (receipt) return { receipt, result: this.parts.judge.repeat(attempt, receipt, receipt) };
      const misuse = journal?.misuse();
      return misuse && { result: misuse };
    } catch (error) {
      this.warn(attempt, error);
      return { result: LEDGER_UNAVAILABLE };
    }
  }

  /** Has a receipt only if this very run committed. Never rejects. */
  runAndCommit(attempt: Attempt, work: Work, journal?: Journal): Promise<Receipted> {
    return this.commit(attempt, work, journal).catch((error: unknown) => ({
      result: this.failure(attempt, error),
    }));
  }

  private async commit(attempt: Attempt, work: Work, journal?: Journal): Promise<Receipted> {
    const { ledger, transactions } = this.parts;
    const timedOut = ({ error }: Outcome): boolean =>
      error !== undefined && ledger.isLockTimeout(error);

    let outcome = {} as Outcome;
    if (journal) {
      outcome = await transactions.units.enter({ attempt, journal }, work);
    } else {
      const receipt = await transactions.run({ attempt }, async () => {
        outcome = await work();
        const { answer, commit } = outcome;
        return answer && commit && !timedOut(outcome) ? this.insert(attempt, answer) : undefined;
      });
      if (receipt || outcome.commit) return fenced(receipt);
    }

    const { answer, status } = outcome;
    if (timedOut(outcome)) return { result: IN_PROGRESS };
    if (!answer) return { result: { kind: 'ran', status } };
    // Another holder may have begun the steps with other parameters, and the key is then its own.
    await journal?.read();
    const misuse = journal?.misuse();
    if (misuse) return { result: misuse };
    // The work's writes are undone, or committed step by step: its answer commits alone.
    return fenced(await transactions.run({ attempt }, () => this.insert(attempt, answer, journal)));
  }

  private async find(id: ScopedKey): Promise<Receipt | undefined> {
    return (await this.parts.ledger.find(id))[0];
  }

  /** The fence between two holders of a key: undefined for the second. */
  private async insert(
    attempt: Attempt,
    answer: Answer,
    journal?: Journal,
  ): Promise<Receipt | undefined> {
    const { ledger, codec } = this.parts;
    const receipt = receiptOf(attempt, codec.encode(attempt.id, answer, attempt.secret));
    if (!journal && ledger.insertWithCommit?.(receipt)) return receipt;
    if (!(await ledger.insert(receipt))) return undefined;
    if (journal) await journal.expireAt(receipt.expiresAt);
    return receipt;
  }

  private failure(attempt: Attempt, error: unknown): Result {
    if (this.parts.ledger.isLockTimeout(error)) return IN_PROGRESS;
    if (error instanceof TransactionAborted) {
      this.parts.reporter.error(`${nameOf(attempt)}: ${error.message}`);
      return { kind: 'aborted', error };
    }
    this.warn(attempt, error);
    return LEDGER_UNAVAILABLE;
  }

  private warn(attempt: Attempt, error: unknown): void {
    this.parts.reporter.warn(`The receipt ledger failed for ${nameOf(attempt)}: ${causeOf(error)}`);
  }
}

function fenced(receipt: Receipt | undefined): Receipted {
  return { receipt, result: receipt ? { kind: 'ran', status: receipt.status } : IN_PROGRESS };
}
