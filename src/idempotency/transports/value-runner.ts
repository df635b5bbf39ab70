import { Injectable } from '@nestjs/common';
import type { Answer } from '../core/answer-codec.js';
import type { Attempt } from '../core/attempt.js';
import { Engine } from '../core/engine.js';
import type { Outcome } from '../core/result.js';
import { ResolvedSettings } from '../settings/resolved-settings.js';
import { exceptionFor } from './idempotency.exception.js';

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
  async run<T>(attempt: Attempt, work: ValueWork<T>): Promise<ValueResult<T>> {
    let own: ValueResult<T> | undefined;
    let thrown: unknown;
    const result = await this.engine.execute(attempt, async (): Promise<Outcome> => {
      own = undefined;
      let doneWith: number | undefined;
      try {
        const value = await work.run();
        doneWith = RETURNED;
        own = { replayed: false, json: work.encode(value) ?? '', value };
        return { status: RETURNED, answer: this.answerOf(own.json), commit: true };
      } catch (error) {
        thrown = error;
        return { status: THREW, error, doneWith, stillRunning: work.mayStillBeRunning?.(error) };
      }
    });

    if (result.kind === 'replayed') return { replayed: true, json: result.content.body.toString() };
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
