import { randomUUID } from 'node:crypto';
import { Inject, Injectable } from '@nestjs/common';
import { nameOf } from './core/attempt.js';
import { Engine } from './core/engine.js';
import { causeOf, Reporter } from './core/events.js';
import { deriveKey } from './core/fingerprint.js';
import { fromJson, toJson, type Jsonified } from './core/json-value.js';
import { checkedName } from './core/key.js';
import { idOf, NOBODY } from './core/owner.js';
import { parametersOfValue } from './core/parameters.js';
import { refused } from './core/result.js';
import { ownerIn, WorkContexts, type WorkContext } from './core/work-context.js';
import { bound } from './ledger/async-context.js';
import type { ReceiptLedger } from './ledger/receipt-ledger.js';
import { IDEMPOTENCY_OPTIONS, type IdempotencyOptions } from './settings/idempotency.options.js';
import { ResolvedSettings } from './settings/resolved-settings.js';
import { readRunOptions, type RunOptions } from './settings/run-options.js';
import { IsFunction, optionProblems } from './settings/validation.js';
import { Attempts } from './transports/attempts.js';
import { callerFrom } from './transports/callers.js';
import { IdempotencyException } from './transports/idempotency.exception.js';
import { ValueRunner } from './transports/value-runner.js';
import { stepsIn } from './workflows/step-runner.js';
import { callKeyOf, type Step } from './workflows/steps.js';

/** What `run` gives the first caller and every repeat alike. */
export interface RunResult<T> {
  readonly value: Jsonified<T>;
  /** Whether an earlier call did the work. */
  readonly replayed: boolean;
}

/** The third argument of `step`. */
export interface StepOptions<T> {
  /** Takes the step's writes back if the work is undone. It commits once, with a record of its own. */
  undo?(value: Jsonified<T>): unknown;
}

/** The third argument of `call`. */
export interface CallOptions<T> {
  /**
   * Takes the call back if the work is undone. It may be made again, always with the same `key`,
   * which is not the call's. `value` is undefined if it is unknown whether the call had an effect.
   */
  undo?(value: Jsonified<T> | undefined, key: string): unknown;
}

class StepRules {
  @IsFunction() undo: unknown;
}

type Work<T> = () => T | PromiseLike<T>;

/** Runs any code once for each key: a queue job, a cron task, a script, or a request's steps. */
@Injectable()
export class IdempotencyService {
  private readonly randomKeys = new WeakMap<object, string>();
  private readonly ledger?: ReceiptLedger;
  private warned = false;

  /** @internal */
  constructor(
    private readonly engine: Engine,
    private readonly attempts: Attempts,
    private readonly runner: ValueRunner,
    private readonly contexts: WorkContexts,
    private readonly settings: ResolvedSettings,
    private readonly reporter: Reporter,
    @Inject(IDEMPOTENCY_OPTIONS) options: IdempotencyOptions,
  ) {
    this.ledger = options.receipts;
  }

  /**
   * Runs `work` unless this operation has used this key, and gives its result as JSON keeps it.
   * With a ledger its writes commit at most once; inside other keyed work they join that
   * transaction. Rejects with the work's own error, or with an `IdempotencyException`.
   *
   * @example
   * await this.once.run({ operation: 'invoice.create', key: order.id, input: order }, () => …);
   */
  async run<T>(options: RunOptions, work: Work<T>): Promise<RunResult<T>> {
    const { operation, scope, reading, policy, wait } = readRunOptions(options, work);
    this.contexts.tracking = true;
    const owner = options.caller
      ? callerFrom(options.caller, 'The caller of run()')
      : ownerIn(await this.contexts.known());
    const key = reading.kind === 'key' ? reading.key : '';
    const id = idOf(
      { ...owner, ...(scope && { userId: '', scope }), operation: `RUN ${operation}` },
      key,
    );
    const use = { id, request: { method: 'RUN', path: operation } };
    if (reading.kind === 'bad') {
      this.engine.report(use, refused(reading));
      throw new IdempotencyException(reading);
    }

    const name = JSON.stringify(operation);
    const parameters = parametersOfValue(options.input, `The input of ${name}`);
    const { json, replayed } = await this.runner.run<T>(
      this.attempts.create(use, parameters, policy, wait),
      { run: work, encode: (value) => toJson(value, `The result of ${name}`) },
    );
    return { value: fromJson(json) as Jsonified<T>, replayed };
  }

  /**
   * In a workflow, or work with `steps: true`, commits what `work` writes together with its value,
   * which a later attempt gets in place of a second run. Elsewhere it only runs in a transaction.
   */
  async step<T>(name: string, work: Work<T>, options?: StepOptions<T>): Promise<Jsonified<T>> {
    const context = await this.contexts.known();
    const step = this.describe('step', name, work, options);
    const steps = stepsIn(context);
    if (steps && this.ledger?.inTransaction) {
      throw new Error(
        `The step ${JSON.stringify(name)} commits by itself, so it can't be inside a transaction`,
      );
    }
    if (steps) return (await steps.perform(step)) as Jsonified<T>;
    this.checkUnrecorded(context, step);
    return fromJson(await (this.ledger?.transaction(step.run) ?? step.run())) as Jsonified<T>;
  }

  /**
   * Calls another service, with no transaction open, and records the value as a step. After a crash
   * the call may be made again, always with the same `key`: pass that on as its idempotency key.
   */
  async call<T>(
    name: string,
    work: (key: string) => T | PromiseLike<T>,
    options?: CallOptions<T>,
  ): Promise<Jsonified<T>> {
    const context = await this.contexts.known();
    if (this.ledger?.inTransaction) {
      throw new Error(
        `call(${JSON.stringify(name)}) would hold a transaction open while it waits. ` +
          'Make it between the steps of a @Workflow(), or of work with steps: true.',
      );
    }
    const step = this.describe('call', name, () => work(this.keyIn(context ?? {}, name)), options);
    const steps = stepsIn(context);
    if (!steps && step.undo) this.checkUnrecorded(context, step);
    return (steps ? await steps.perform(step) : fromJson(await step.run())) as Jsonified<T>;
  }

  /**
   * The key that `call` would pass on under this name: 64 hex digits that are the same for every
   * attempt at this caller's key, and for no other. In a request without a key they are random.
   */
  keyFor(name: string): string {
    this.contexts.tracking = true;
    const context = this.contexts.current;
    if (context) return this.keyIn(context, checkedName(name, "keyFor()'s name"));
    throw new Error(
      'keyFor() needs a request or a run() around it, and IdempotencyService to be injected',
    );
  }

  /**
   * Runs `callback` once the outermost transaction has committed, outside it; or at once, if there
   * is none. After a rollback it doesn't run. The response waits for it, and its error is only
   * logged. A crash can lose it, so an effect that must follow belongs in the outbox.
   */
  afterCommit(callback: () => unknown): void {
    const { ledger } = this;
    const run = async (): Promise<void> => {
      try {
        await (ledger ? ledger.outside(callback) : callback());
      } catch (error) {
        this.reporter.error(`A callback of afterCommit() failed: ${causeOf(error)}`);
      }
    };
    if (ledger) ledger.afterEnd(bound((committed) => committed && run()));
    else void run();
  }

  private keyIn(context: WorkContext, name: string): string {
    if (context.attempt) return callKeyOf(context.attempt, name);
    const key = this.randomKeys.get(context) ?? randomUUID();
    this.randomKeys.set(context, key);
    return deriveKey({ ...NOBODY, key }, name);
  }

  private describe(
    kind: Step['kind'],
    name: string,
    work: Work<unknown>,
    options?: Pick<Step, 'undo'>,
  ): Step {
    const subject = `the ${kind} ${JSON.stringify(checkedName(name, "A step's name"))}`;
    const problems = options === undefined ? [] : optionProblems(subject, options, StepRules);
    if (problems.length > 0) throw new TypeError(problems.join('\n'));
    const what = `The value of the step ${JSON.stringify(name)}`;
    const run = async (): Promise<string> =>
      toJson(await work(), what, this.settings.atBoot.maxStoredBody) ?? '';
    return { kind, name, run, undo: options?.undo?.bind(options) };
  }

  private checkUnrecorded(context: WorkContext | undefined, step: Step): void {
    const { name } = step;
    if (step.undo) {
      throw new Error(
        `The undo of ${JSON.stringify(name)} would never run: it is not a step of a @Workflow(), ` +
          'or of work with steps: true.',
      );
    }
    const attempt = context?.attempt;
    if (!attempt || attempt.steps || this.warned) return;
    this.warned = true;
    this.reporter.warn(
      `${nameOf(attempt)} has no steps: true, so its step ${JSON.stringify(name)} is not ` +
        'recorded by itself. This is said once.',
    );
  }
}
