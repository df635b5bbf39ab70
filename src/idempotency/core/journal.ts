import type { Receipt, ReceiptLedger } from '../ports/receipt-ledger.js';
import type { Answer, AnswerCodec } from './answer-codec.js';
import { nameOf, type Attempt } from './attempt.js';
import { causeOf, type Reporter } from './events.js';
import type { Judge } from './judge.js';
import { stepId, withoutStep } from './owner.js';
import { receiptOf } from './receipt.js';
import { IN_PROGRESS, LEDGER_UNAVAILABLE, type Result } from './result.js';
import { TransactionAborted, type Transactions } from './transactions.js';

export interface JournalParts {
  readonly ledger: ReceiptLedger;
  readonly transactions: Transactions;
  readonly codec: AnswerCodec;
  readonly judge: Judge;
  readonly reporter: Reporter;
}

/**
 * The steps of one key. Each is a receipt of its own under the same key, so every ledger can
 * keep them, and its unique index lets only one holder of the key commit a step.
 */
export class Journal {
  private readonly names = new Set<string>();
  /** The receipts of the key and of its steps, by their stored user. */
  private readonly receipts = new Map<string, Receipt>();

  constructor(
    private readonly attempt: Attempt,
    private readonly parts: JournalParts,
  ) {}

  get hasSteps(): boolean {
    return this.receipts.size > 0;
  }

  /** Reads what earlier attempts have done, and gives the key's own receipt if it has one. */
  async read(): Promise<Receipt | undefined> {
    const { tenantId, userId, key } = this.attempt.id;
    const found = await this.parts.ledger.find({ tenantId, key });
    this.receipts.clear();
    for (const receipt of found) {
      if (withoutStep(receipt).userId === userId) this.receipts.set(receipt.userId, receipt);
    }
    return this.receipts.get(userId);
  }

  /** A step binds the key to its parameters, even once the key itself has been released. */
  misuse(): Result | undefined {
    const misuses = Array.from(this.receipts.values(), (step) =>
      this.parts.judge.misuse(this.attempt, step),
    );
    return misuses.find(Boolean);
  }

  /**
   * Runs `work` and commits its writes with its answer, unless the step is done. `ran` means that
   * this call committed. Rejects only with the work's own error.
   */
  step(name: string, work: () => Promise<Answer>): Promise<Result> {
    if (this.parts.transactions.current()) {
      throw new Error(
        `The step ${JSON.stringify(name)} commits by itself, so it can't be inside a transaction`,
      );
    }
    return this.once(name, (step) => this.commit(step, work));
  }

  /** The same with no transaction around `work`, whose answer is recorded after it. */
  call(name: string, work: () => Promise<Answer>): Promise<Result> {
    return this.once(name, async (step) => {
      const answer = await work();
      return this.commit(step, () => Promise.resolve(answer));
    });
  }

  /** Makes the steps expire with the key's answer: one that went sooner or later would mislead. */
  async expireAt(expiresAt: Date): Promise<void> {
    const { ledger } = this.parts;
    for (const receipt of this.receipts.values()) {
      const { tenantId, userId, key } = receipt;
      await ledger.delete({ tenantId, userId, key });
      await ledger.insert({ ...receipt, expiresAt });
    }
  }

  private async once(name: string, run: (step: Attempt) => Promise<Result>): Promise<Result> {
    if (this.names.has(name)) {
      throw new Error(`${nameOf(this.attempt)} uses the step name ${JSON.stringify(name)} twice`);
    }
    const step = { ...this.attempt, id: stepId(this.attempt.id, name) };
    const done = this.receipts.get(step.id.userId);
    this.names.add(name);
    try {
      return done ? this.parts.judge.repeat(step, done, done) : await run(step);
    } finally {
      // A step that failed may be tried again.
      if (!this.receipts.has(step.id.userId)) this.names.delete(name);
    }
  }

  private async commit(step: Attempt, work: () => Promise<Answer>): Promise<Result> {
    const { ledger, transactions, codec, judge, reporter } = this.parts;
    const progress = { working: false };
    let failure: { error: unknown } | undefined;
    try {
      const receipt = await transactions.run({ attempt: this.attempt }, async () => {
        progress.working = true;
        const answer = codec.encode(step.id, await work(), step.secret);
        progress.working = false;
        // All steps expire together, or a retry could find the later ones without the earlier.
        const [first] = this.receipts.values();
        const receipt = receiptOf(step, answer, first?.expiresAt);
        return (await ledger.insert(receipt)) ? receipt : undefined;
      });
      if (receipt) {
        this.receipts.set(receipt.userId, receipt);
        return { kind: 'ran' };
      }
    } catch (error) {
      failure = { error };
    }

    // However this ended, another holder may have committed the step, and that value is the key's.
    const [winner] = await ledger.find(step.id).catch(() => []);
    if (winner) {
      this.receipts.set(winner.userId, winner);
      return judge.repeat(step, winner, winner);
    }
    if (!failure || ledger.isLockTimeout(failure.error)) return IN_PROGRESS;
    if (progress.working) throw failure.error;
    if (failure.error instanceof TransactionAborted)
      return { kind: 'aborted', error: failure.error };
    reporter.warn(`The ledger failed for a step of ${nameOf(step)}: ${causeOf(failure.error)}`);
    return LEDGER_UNAVAILABLE;
  }
}
