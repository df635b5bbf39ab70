import { Injectable } from '@nestjs/common';
import type { Answer } from '../core/answer-codec.js';
import type { Attempt } from '../core/attempt.js';
import { Engine } from '../core/engine.js';
import type { Outcome, Result, Work } from '../core/result.js';
import { ResolvedSettings } from '../settings/resolved-settings.js';
import { exceptionFor } from './idempotency.exception.js';
import { isPermanent, keepError, restoreError } from './permanent-error.js';

/** Work whose answer is a value, and how that value is kept. */
export interface ValueWork<T> {
  run(): T | PromiseLike<T>;
  /** The value as JSON, or undefined for no value. Throws if it can't be kept. */
  encode(value: T): string | undefined;
  /** Whether an error leaves it open that the work goes on. */
  mayStillBeRunning?(error: unknown): boolean;
}

/** The kept JSON, empty for no value; and for the attempt that ran, the value itself. */
export type ValueResult<T> =
  | { readonly replayed: true; readonly json: string }
  | { readonly replayed: false; readonly json: string; readonly value: T };

/** What admins and events see as the status of a value, and of an error. */
const RETURNED = 200;
const THREW = 500;

export function jsonAnswer(json: string): Required<Answer> {
  const headers = json === '' ? [] : ([['content-type', 'application/json']] as const);
  return { status: RETURNED, content: { headers, body: Buffer.from(json) } };
}

/** Takes work that returns or throws through the engine: a `run`, a mutation or a message. */
@Injectable()
export class ValueRunner {
  constructor(
    private readonly engine: Engine,
    private readonly settings: ResolvedSettings,
  ) {}

  /** Rejects with the work's own error, or with the exception for a refusal. */
  run<T>(attempt: Attempt, work: ValueWork<T>): Promise<ValueResult<T>> {
    return this.through((engineWork) => this.engine.execute(attempt, engineWork), work);
  }

  /** Runs a decorated handler that was called without a key: in a transaction, if there is a ledger. */
  async runWithoutKey<T>(
    name: string,
    steps: Attempt | undefined,
    run: () => Promise<T>,
  ): Promise<T> {
    if (!this.engine.hasLedger) return run();
    const execute = (work: Work): Promise<Result> =>
      steps ? this.engine.execute(steps, work) : this.engine.executeWithoutKey(name, work);
    const result = await this.through(execute, { run, encode: () => undefined });
    return (result as { value: T }).value;
  }

  private async through<T>(
    execute: (work: Work) => Promise<Result>,
    work: ValueWork<T>,
  ): Promise<ValueResult<T>> {
    let own: ValueResult<T> | undefined;
    let thrown: unknown;
    const result = await execute(async (): Promise<Outcome> => {
      own = undefined;
      let hasReturned = false;
      try {
        const value = await work.run();
        hasReturned = true;
        own = { replayed: false, json: work.encode(value) ?? '', value };
        return { kind: 'answered', answer: this.answerOf(own.json), keepsWrites: true };
      } catch (error) {
        thrown = error;
        if (hasReturned) return { kind: 'unanswered', status: THREW, error, doneWith: RETURNED };
        const handler = work.mayStillBeRunning?.(error) ? 'cut off' : undefined;
        return { kind: 'failed', status: THREW, error, handler, undoneWith: finalAnswerFor(error) };
      }
    });

    if (result.kind === 'replayed') {
      const json = result.content.body.toString();
      if (result.status >= 400) throw restoreError(result.status, json);
      return { replayed: true, json };
    }
    if (result.kind !== 'ran') throw exceptionFor(result, thrown);
    if (own) return own;
    throw thrown;
  }

  private answerOf(json: string): Answer {
    const answer = jsonAnswer(json);
    const fits = answer.content.body.length <= this.settings.atBoot.maxStoredBody;
    return fits ? answer : { status: RETURNED };
  }
}

function finalAnswerFor(error: unknown): Answer | undefined {
  if (!isPermanent(error)) return undefined;
  const { status, json } = keepError(error);
  return { ...jsonAnswer(json), status };
}
