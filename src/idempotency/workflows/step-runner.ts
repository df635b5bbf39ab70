import type { Answer } from '../core/answer-codec.js';
import { nameOf, type Attempt } from '../core/attempt.js';
import type { Ended } from '../core/engine.js';
import { refused, statusOf, type Outcome, type Result, type Work } from '../core/result.js';
import type { WorkContext, WorkContexts } from '../core/work-context.js';
import type { Receipt } from '../ledger/receipt-ledger.js';
import { storableCauseOf } from '../outbox/topic-consumer.js';
import { PermanentError } from '../transports/permanent-error.js';
import { Journal, type JournalParts } from './journal.js';
import { SimulatedCrash, StepMismatch, Steps, UndoFailed } from './steps.js';
import { RECORDS } from './work-record.js';

const stepsByContext = new WeakMap<WorkContext, Steps>();

/** The steps of the work whose own code is running. Inside a step or a nested `run` there are none. */
export function stepsIn(context: WorkContext | undefined): Steps | undefined {
  return context && stepsByContext.get(context);
}

/** Takes one attempt at work in steps to its end: done, undone, waiting or failed. */
export class StepRunner {
  constructor(
    private readonly parts: JournalParts,
    private readonly contexts: WorkContexts,
  ) {}

  readonly run = async (attempt: Attempt, work: Work, recorded: Receipt[]): Promise<Ended> => {
    const journal = new Journal(attempt, this.parts);
    try {
      if (recorded.length > 0) await journal.resume();
      const steps = new Steps(attempt, journal, this.parts.ledger, this.contexts);
      const context = { attempt };
      stepsByContext.set(context, steps);
      const outcome = await steps.unlessCrashed(() => this.contexts.enter(context, work));
      const ending = steps.end();
      // A time-out must not wait for the call that it gave up on, unless that call is to be undone.
      if (outcome.kind !== 'failed' || outcome.handler !== 'cut off') await ending;
      if (steps.stoppedBy) throw steps.stoppedBy.error;
      return await this.conclude(attempt, journal, steps, outcome);
    } catch (error) {
      if (error instanceof SimulatedCrash) await journal.abandon();
      else await this.suspend(attempt, journal, error);
      throw error;
    }
  };

  private async conclude(
    attempt: Attempt,
    journal: Journal,
    steps: Steps,
    outcome: Outcome,
  ): Promise<Ended> {
    const ran: Result = { kind: 'ran', status: statusOf(outcome) };
    const decision = outcome.kind === 'skipped' ? undefined : journal.read(RECORDS.decision);
    const answer =
      decision ?? finalAnswerOf(outcome, steps.hasUndos || attempt.workflow !== undefined);
    if (!answer) {
      const error = outcome.kind === 'skipped' ? 'its client had gone' : outcome.error;
      await this.suspend(attempt, journal, error ?? `it ended with the status ${ran.status}`);
      return { result: ran };
    }

    const { missed } = steps;
    if (missed.length > 0) {
      const mismatch = new StepMismatch(missed);
      if (!journal.has(RECORDS.force)) throw mismatch;
      this.parts.reporter.error(
        `${nameOf(attempt)} is cancelled, and not wholly undone: ${mismatch.message}`,
      );
    }
    if (answer.status >= 400 && steps.hasUndos) {
      if (!decision) await journal.decide(answer);
      await steps.undoAll();
    }
    // A paused holder may yet commit one of these steps, and only a record of that name stops it.
    if (!journal.hasRow) for (const name of steps.unrecorded) journal.note(name);
    const receipt = await journal.finish(answer);
    return { receipt, result: decision ? replayOf(decision) : ran };
  }

  private suspend(attempt: Attempt, journal: Journal, error: unknown): Promise<void> {
    const cause = error instanceof UndoFailed ? error.cause : error;
    const needsOperator =
      error instanceof StepMismatch || (error !== cause && cause instanceof PermanentError);
    const { workflow } = attempt;
    const delayMs = workflow ? workflow.retryDelayMs(journal.attempts, cause) : 0;
    const text =
      error === cause
        ? storableCauseOf(error)
        : `${storableCauseOf(error)}: ${storableCauseOf(cause)}`;
    if (journal.hasRow && workflow && delayMs === undefined) {
      this.parts.reporter.error(
        `${nameOf(attempt)} has failed after attempt ${journal.attempts}: ${JSON.stringify(text)}`,
      );
    }
    return journal.suspend(text, needsOperator ? undefined : delayMs);
  }
}

/** An error ends a `run` only if that undoes something. Otherwise a retry may go on from its steps. */
function finalAnswerOf(outcome: Outcome, errorsAreFinal: boolean): Answer | undefined {
  if (outcome.kind === 'answered') return outcome.answer;
  return outcome.kind === 'failed' && errorsAreFinal ? outcome.undoneWith : undefined;
}

function replayOf({ status, content }: Answer): Result {
  return content
    ? { kind: 'replayed', status, content }
    : refused({ code: 'answer_not_kept', status });
}
