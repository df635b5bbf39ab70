import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { nameOf } from './core/attempt.js';
import { Engine } from './core/engine.js';
import { Reporter } from './core/events.js';
import { deriveKey } from './core/fingerprint.js';
import type { Journal } from './core/journal.js';
import { fromJson, toJson, type Jsonified } from './core/json-value.js';
import { checkedName } from './core/key.js';
import { idOf, NOBODY, ownerOf, type Owner } from './core/owner.js';
import { parametersOfValue } from './core/parameters.js';
import { refused } from './core/result.js';
import { Units, type Unit } from './core/units.js';
import { ResolvedSettings } from './settings/resolved-settings.js';
import { readRunOptions, type RunOptions } from './settings/run-options.js';
import { Attempts } from './transports/attempts.js';
import { callerFrom } from './transports/callers.js';
import { exceptionFor, IdempotencyException } from './transports/idempotency.exception.js';
import { jsonAnswer, ValueRunner } from './transports/value-runner.js';

/** What `run` gives the first caller and every repeat alike. */
export interface RunResult<T> {
  readonly value: Jsonified<T>;
  /** Whether an earlier call did the work. */
  readonly replayed: boolean;
}

type Work<T> = () => T | PromiseLike<T>;

/** Runs any code once for each key: a queue job, a cron task, a script, or a request's steps. */
@Injectable()
export class IdempotencyService {
  private readonly randomKeys = new WeakMap<object, string>();
  private warned = false;

  /** @internal */
  constructor(
    private readonly engine: Engine,
    private readonly attempts: Attempts,
    private readonly runner: ValueRunner,
    private readonly units: Units,
    private readonly settings: ResolvedSettings,
    private readonly reporter: Reporter,
  ) {}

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
    this.units.track();
    const owner = options.caller
      ? callerFrom(options.caller, 'The caller of run()')
      : ownerIn(await this.units.known());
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
      { ...this.attempts.create(use, parameters, policy, wait), calledByHost: true },
      { run: work, encode: (value) => toJson(value, `The result of ${name}`) },
    );
    return { value: fromJson(json) as Jsonified<T>, replayed };
  }

  /**
   * In work with `steps: true`, commits what `work` writes together with its value, which a retry
   * gets in place of a second run. Without a key it runs in a transaction, and nothing is recorded.
   */
  async step<T>(name: string, work: Work<T>): Promise<Jsonified<T>> {
    const unit = await this.units.known();
    const encoded = this.encoding(name, work);
    if (unit?.journal) return this.record(unit.journal, 'step', name, encoded);
    this.warnIfKeyed(unit, name);
    const json = await (this.engine.transactions?.run(unit ?? {}, encoded) ?? encoded());
    return fromJson(json) as Jsonified<T>;
  }

  /**
   * Calls another service, with no transaction open, and records the value as a step. After a crash
   * the call may be made again, always with the same `key`: pass that on as its idempotency key.
   */
  async call<T>(name: string, work: (key: string) => T | PromiseLike<T>): Promise<Jsonified<T>> {
    const unit = await this.units.known();
    if (this.engine.transactions?.current()) {
      throw new Error(
        `call(${JSON.stringify(name)}) would hold a transaction open while it waits. ` +
          'Give the work steps: true, and make the call between its steps.',
      );
    }
    const encoded = this.encoding(name, () => work(this.keyIn(unit ?? {}, name)));
    if (unit?.journal) return this.record(unit.journal, 'call', name, encoded);
    return fromJson(await encoded()) as Jsonified<T>;
  }

  /**
   * The key that `call` would pass on under this name: 64 hex digits that are the same for every
   * attempt at this caller's key, and for no other. In a request without a key they are random.
   */
  keyFor(name: string): string {
    this.units.track();
    const unit = this.units.current;
    if (unit) return this.keyIn(unit, checkedName(name, "keyFor()'s name"));
    throw new Error(
      'keyFor() needs a request or a run() around it, and IdempotencyService to be injected',
    );
  }

  private keyIn(unit: Unit, name: string): string {
    if (unit.attempt) return deriveKey(unit.attempt.id, name);
    // A step's unit is a copy of its request's, and shares that one's function.
    const request = unit.caller ?? unit;
    const key = this.randomKeys.get(request) ?? randomUUID();
    this.randomKeys.set(request, key);
    return deriveKey({ ...NOBODY, key }, name);
  }

  private encoding(name: string, work: Work<unknown>): () => Promise<string> {
    const what = `The value of the step ${JSON.stringify(checkedName(name, "A step's name"))}`;
    return async () => toJson(await work(), what, this.settings.atBoot.maxStoredBody) ?? '';
  }

  private async record<T>(
    journal: Journal,
    kind: 'step' | 'call',
    name: string,
    work: () => Promise<string>,
  ): Promise<T> {
    let json = '';
    const result = await journal[kind](name, async () => jsonAnswer((json = await work())));
    if (result.kind === 'refused' || result.kind === 'aborted') throw exceptionFor(result);
    return fromJson(result.kind === 'replayed' ? result.content.body.toString() : json) as T;
  }

  private warnIfKeyed(unit: Unit | undefined, name: string): void {
    const attempt = unit?.attempt;
    if (!attempt || attempt.steps || this.warned) return;
    this.warned = true;
    this.reporter.warn(
      `${nameOf(attempt)} has no steps: true, so its step ${JSON.stringify(name)} is not ` +
        'recorded by itself. This is said once.',
    );
  }
}

function ownerIn(unit: Unit | undefined): Owner {
  return unit?.attempt ? ownerOf(unit.attempt.id) : (unit?.caller?.() ?? NOBODY);
}
