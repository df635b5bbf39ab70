import { hash } from 'node:crypto';
import type { Answer } from '../core/answer-codec.js';
import type { Attempt } from '../core/attempt.js';
import { resultOfFailure } from '../core/engine.js';
import { deriveKey } from '../core/fingerprint.js';
import { fromJson } from '../core/json-value.js';
import type { Result } from '../core/result.js';
import type { WorkContexts } from '../core/work-context.js';
import type { ReceiptLedger } from '../ledger/receipt-ledger.js';
import { LedgerError } from '../ledger/transaction.js';
import { exceptionFor } from '../transports/idempotency.exception.js';
import {
  isPermanent,
  keepError,
  PermanentError,
  restoreError,
} from '../transports/permanent-error.js';
import { jsonAnswer } from '../transports/value-runner.js';
import type { Journal } from './journal.js';
import { isOwnRecord, RECORDS } from './work-record.js';

/** One `step` or `call`, as the work has asked for it. */
export interface Step {
  readonly kind: 'step' | 'call';
  readonly name: string;
  /** Gives the value as JSON, which is empty for none. */
  readonly run: () => Promise<string>;
  /** `value` is undefined for a call whose outcome is unknown. Only a call's undo gets a key. */
  undo?(value: unknown, key: string): unknown;
}

/** The code asks for other steps than those that are recorded. Only an operator can tell what to do. */
export class StepMismatch extends LedgerError {
  constructor(unreached: readonly string[], asked?: string) {
    const what = asked === undefined ? 'has ended' : `asks for ${JSON.stringify(asked)}`;
    const names = unreached.map((name) => JSON.stringify(name)).join(', ');
    super(
      `this work no longer matches its recorded steps: it ${what}, and has not reached ${names}`,
    );
  }
}

/** A `TestLedger` has ended the attempt as if its process had died. */
export class SimulatedCrash extends LedgerError {}

/** How long a new step waits for parallel branches to reach the steps that they have recorded. */
const REPLAY_WAIT_MS = 2000;

/** The key that a call passes on. A workflow's also depends on its keyspace and arguments. */
export function callKeyOf({ id, workflow }: Attempt, name: string): string {
  if (!workflow) return deriveKey(id, name);
  const salt = hash('sha256', JSON.stringify([workflow.keyspace, workflow.canonicalArguments]));
  return deriveKey(id, `${name}\n${salt}`);
}

/**
 * The steps of one attempt. A step that is recorded gives its value. A new one runs only once the
 * code has reached every recorded step, so an attempt can't do new work on top of a past that it
 * knows nothing of, such as a step under another name, or a `catch` that released the stock.
 */
export class Steps {
  /** Why no further step may run. A commit that failed may have happened, so nothing may build on it. */
  stoppedBy?: { readonly error: unknown };
  /** By their steps' names, in the order in which those ended. */
  private readonly undos = new Map<string, () => Promise<void>>();
  private readonly used = new Set<string>();
  private readonly running = new Set<Promise<unknown>>();
  /** The recorded steps that the code has not asked for yet. */
  private readonly unreached: Set<string>;
  private readonly onAllReached = new Set<() => void>();
  private readonly isResumed: boolean;
  private hasEnded = false;
  private onCrash?: (crash: SimulatedCrash) => void;

  constructor(
    private readonly attempt: Attempt,
    private readonly journal: Journal,
    private readonly ledger: ReceiptLedger,
    private readonly contexts: WorkContexts,
  ) {
    this.unreached = new Set(journal.names.filter((name) => !isOwnRecord(name)));
    this.isResumed = journal.names.length > 0;
  }

  get hasUndos(): boolean {
    return this.undos.size > 0;
  }

  /** The steps that were asked for and have no record. */
  readonly unrecorded = new Set<string>();

  get missed(): string[] {
    return [...this.unreached];
  }

  /** Gives the step's value. Rejects with its own error, or with the exception that ends the attempt. */
  async perform(step: Step): Promise<unknown> {
    const { name } = step;
    if (this.used.has(name))
      throw new Error(`This work uses the step name ${JSON.stringify(name)} twice`);
    this.used.add(name);
    const performing = this.valueOf(step);
    this.running.add(performing);
    try {
      return await performing;
    } catch (error) {
      // A step that failed may be tried again.
      this.used.delete(name);
      throw error;
    } finally {
      this.running.delete(performing);
      // Dead code goes no further, not even into a `catch` or a `finally`.
      if (this.stoppedBy?.error instanceof SimulatedCrash) await new Promise(() => undefined);
    }
  }

  /** Gives the outcome of the work's code, unless that has died and so will never have one. */
  unlessCrashed<T>(work: () => Promise<T>): Promise<T> {
    if (!this.ledger.crashesAfter) return work();
    return Promise.race([new Promise<never>((_, reject) => (this.onCrash = reject)), work()]);
  }

  /** Takes no more steps, and resolves once those of other branches have ended. */
  async end(): Promise<void> {
    this.hasEnded = true;
    for (const wake of this.onAllReached) wake();
    if (this.running.size > 0) await Promise.allSettled(this.running);
  }

  /** Runs the undos that are not recorded yet, the last step's first. */
  async undoAll(): Promise<void> {
    for (const [name, undo] of [...this.undos].reverse()) {
      if (this.journal.has(RECORDS.undo(name))) continue;
      await undo().catch((cause: unknown) => {
        throw new UndoFailed(name, cause);
      });
      this.crashIfTold(name, 'undo');
    }
  }

  private async valueOf(step: Step): Promise<unknown> {
    const { name } = step;
    this.assertRunning();
    const recorded = this.read(name);
    if (recorded) return this.replay(step, recorded);

    await this.untilAllReached();
    this.assertRunning();
    const isUndoing = this.journal.has(RECORDS.decision);
    if (isUndoing || this.unreached.size > 0) throw this.refuse(step, isUndoing);

    this.unrecorded.add(name);
    try {
      const json = await (step.kind === 'call' ? this.call(step) : this.commit(step));
      this.crashIfTold(name, 'step');
      this.unrecorded.delete(name);
      return this.done(step, json);
    } catch (error) {
      if (!this.stoppedBy && !this.journal.has(RECORDS.failure(name))) {
        const { status, json } = keepError(error);
        this.journal.note(RECORDS.failure(name), { ...jsonAnswer(json), status });
      }
      this.failed(step, error);
      throw error;
    }
  }

  private replay(step: Step, { content }: Answer): unknown {
    this.unreached.delete(step.name);
    if (this.unreached.size === 0) for (const wake of this.onAllReached) wake();
    return this.done(step, content?.body.toString() ?? '');
  }

  /** The error for a step that must not run. One that failed on the way to a later record fails again. */
  private refuse(step: Step, isUndoing: boolean): Error {
    const failure = this.read(RECORDS.failure(step.name));
    const error = failure?.content && restoreError(failure.status, failure.content.body.toString());
    if (!error && this.unreached.size > 0 && !this.journal.has(RECORDS.force)) {
      return this.stop(new StepMismatch(this.missed, step.name));
    }
    if (isUndoing || error) this.failed(step, error);
    return error ?? new PermanentError('The work is being undone');
  }

  private async commit(step: Step): Promise<string> {
    // A step that carries the noted records keeps the others waiting, so parallel ones carry none.
    if (this.running.size > 1) await this.flush();
    let json = '';
    let failure: { error: unknown } | undefined;
    const work = async (): Promise<Answer> => {
      try {
        return jsonAnswer((json = await this.inside(() => step.run())));
      } catch (error) {
        failure = { error };
        throw error;
      }
    };
    await this.journal.commit(step.name, work).catch((error: unknown) => {
      throw failure && !this.ledger.isLockTimeout(error) ? error : this.stop(error);
    });
    return json;
  }

  private async call(step: Step): Promise<string> {
    await this.flush();
    if (this.stoppedBy) throw this.stop(this.stoppedBy.error);
    const json = await this.inside(() => step.run());
    this.journal.note(step.name, jsonAnswer(json));
    return json;
  }

  private done(step: Step, json: string): unknown {
    this.addUndo(step, json);
    return fromJson(json);
  }

  /**
   * A call that was refused for good has had no effect, but an earlier try of it may have. So the
   * undo of an earlier try stays, and a resumed attempt assumes that there was one.
   */
  private failed(step: Step, error: unknown): void {
    if (step.kind === 'call' && (this.isResumed || !isPermanent(error))) this.addUndo(step, '');
  }

  private addUndo(step: Step, json: string): void {
    if (!step.undo) return;
    const record = RECORDS.undo(step.name);
    const undo = async (): Promise<Answer> => {
      await this.inside(
        async () => await step.undo?.(fromJson(json), callKeyOf(this.attempt, record)),
      );
      return jsonAnswer('');
    };
    this.undos.delete(step.name);
    this.undos.set(step.name, async () => {
      if (step.kind === 'step') return this.journal.commit(record, undo);
      await this.journal.flush();
      this.journal.note(record, await undo());
    });
  }

  /** A step inside a step is part of it, so its code gets a context that has no steps. */
  private inside<T>(work: () => Promise<T>): Promise<T> {
    return this.contexts.enter({ attempt: this.attempt }, work);
  }

  private async untilAllReached(): Promise<void> {
    if (this.unreached.size === 0) return;
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.onAllReached.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, REPLAY_WAIT_MS);
      this.onAllReached.add(wake);
    });
  }

  private read(name: string): Answer | undefined {
    try {
      return this.journal.read(name);
    } catch (error) {
      throw this.stop(error);
    }
  }

  private flush(): Promise<void> {
    return this.journal.flush().catch((error: unknown) => {
      throw this.stop(error);
    });
  }

  private crashIfTold(name: string, kind: 'step' | 'undo'): void {
    if (!this.ledger.crashesAfter?.(name, kind)) return;
    const error = new SimulatedCrash(
      `TestLedger crashed after the ${kind} ${JSON.stringify(name)}`,
    );
    this.stoppedBy = { error };
    this.onCrash?.(error);
    throw error;
  }

  private assertRunning(): void {
    if (this.stoppedBy) throw this.stop(this.stoppedBy.error);
    if (this.hasEnded)
      throw new Error('This step was not run: its work has ended. Await each step.');
  }

  private stop(error: unknown): Error {
    this.stoppedBy ??= { error };
    const result = resultOfFailure(this.ledger, this.stoppedBy.error);
    return exceptionFor(result as Extract<Result, { kind: 'refused' | 'aborted' }>, error);
  }
}

/** Its message goes to the client, so the undo's own error is only its cause. */
export class UndoFailed extends LedgerError {
  constructor(step: string, cause: unknown) {
    super(`the undo of ${JSON.stringify(step)} has failed`, { cause });
  }
}
