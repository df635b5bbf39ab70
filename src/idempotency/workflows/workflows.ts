import { randomUUID } from 'node:crypto';
import { Inject, Injectable } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { AnswerCodec } from '../core/answer-codec.js';
import { eventOf, type Attempt } from '../core/attempt.js';
import { Reporter } from '../core/events.js';
import { fromJson, toJson } from '../core/json-value.js';
import { idOf, keyNameOf } from '../core/owner.js';
import { parametersOfValue } from '../core/parameters.js';
import { ownerIn, WorkContexts } from '../core/work-context.js';
import type { ReceiptLedger } from '../ledger/receipt-ledger.js';
import { RetryRules } from '../outbox/checks.js';
import { readEnvelope } from '../outbox/envelope.js';
import { declarationsIn } from '../outbox/find-handlers.js';
import { Postponed, type OutboxMessage } from '../outbox/outbox-handler.js';
import { RetryPolicy, type Handler } from '../outbox/topic-consumer.js';
import type { ScopedKey } from '../ports/model.js';
import type { LeasedMessage, Settlement } from '../ports/outbox-table.js';
import { IDEMPOTENCY_OPTIONS, type IdempotencyOptions } from '../settings/idempotency.options.js';
import { ResolvedSettings } from '../settings/resolved-settings.js';
import { IdempotencySetupError } from '../settings/setup.error.js';

import { optionProblems } from '../settings/validation.js';
import { Attempts } from '../transports/attempts.js';
import { IdempotencyException, isTemporaryRefusal } from '../transports/idempotency.exception.js';
import { isPermanent } from '../transports/permanent-error.js';
import { ValueRunner } from '../transports/value-runner.js';
import type { StepLedger } from './journal.js';
import { readWorkRecord, topicOf } from './work-record.js';
import { declaredWorkflows, starters, type WorkflowDeclaration } from './workflow.decorator.js';

/** Sealed and in base64, this still fits in an outbox message. */
const MAX_ARGUMENT_BYTES = 512 * 1024;
const NAME = /^[^\p{Cc}]{1,200}$/u;

/** All the work of a replica that has died comes due at once, and most of it waits for other services. */
const RESUMED_AT_ONCE = 100;
const BUSY_DELAY_MS = 1000;

/** One workflow, to be run or resumed. */
interface Run extends Partial<Pick<Attempt, 'secret' | 'wait'>> {
  readonly id: ScopedKey;
  readonly arguments: string;
  readonly ttlMs?: number;
}

/**
 * Runs the application's workflows. Each is a `run` in steps under its caller's key, and the row
 * that lists it as unfinished is an outbox message, whose handler runs it again.
 */
@Injectable()
export class Workflows {
  /** How often the work of each attempt has called each workflow. */
  private readonly calls = new WeakMap<Attempt, Map<string, number>>();
  private readonly ledger?: ReceiptLedger;

  constructor(
    @Inject(IDEMPOTENCY_OPTIONS) options: IdempotencyOptions,
    private readonly contexts: WorkContexts,
    private readonly attempts: Attempts,
    private readonly runner: ValueRunner,
    private readonly codec: AnswerCodec,
    private readonly settings: ResolvedSettings,
    private readonly reporter: Reporter,
  ) {
    this.ledger = options.receipts;
  }

  /** Lets each `@Workflow` start, and gives the handlers that resume them. A bad one stops the boot. */
  register(modules: ModulesContainer): Handler[] {
    const found = declarationsIn(modules, declaredWorkflows);
    const problems = found.flatMap((one) => {
      const first = found.find(({ name }) => name === one.name) ?? one;
      const own = [
        !NAME.test(one.name) && 'its name must be text of 1 to 200 characters',
        first !== one && `${first.place} has the name ${JSON.stringify(one.name)} too`,
        !one.isSingleton &&
          'its class is request-scoped or transient, and a resumed workflow has no request',
        !this.ledger?.work && "it needs a ledger, such as PgLedger, as 'receipts'",
      ];
      const subject = `@Workflow on ${one.place}`;
      return [
        ...own.flatMap((problem) => (problem ? `${subject}: ${problem}` : [])),
        ...optionProblems(subject, one.options, RetryRules),
      ];
    });
    if (problems.length > 0) throw new IdempotencySetupError(problems);

    return found.map(({ instance, ...declaration }) => {
      starters.set(instance, (...call) => this.start(...call));
      return {
        ...declaration.options,
        topic: topicOf(declaration.name),
        concurrency: RESUMED_AT_ONCE,
        handle: (message, tenantId) => this.resume(declaration, instance, message, tenantId),
        park: (message, settlement) => this.park(declaration, message, settlement),
      };
    });
  }

  private async start(
    declaration: WorkflowDeclaration,
    instance: object,
    args: unknown[],
  ): Promise<unknown> {
    const ledger = this.ledger as ReceiptLedger;
    const name = JSON.stringify(declaration.name);
    const context = this.contexts.current;
    const outer = context?.attempt;
    if (outer?.workflow)
      throw new Error(`The workflow ${name} can't be called from another workflow`);
    // By their positions, since in an array JSON would turn `undefined` into `null`.
    const json = toJson(
      Object.fromEntries(args.entries()),
      `The arguments of ${name}`,
      MAX_ARGUMENT_BYTES,
    );
    const operation = this.operationOf(declaration.name, outer);
    if ((await ledger.unit?.releaseUnlessWritten()) === false) {
      throw new Error(
        `The workflow ${name} commits by itself, and the transaction around it has already written. ` +
          'Call it before any write, or make that write one of its steps.',
      );
    }

    const id = idOf({ operation, ...ownerIn(context) }, outer?.id.key ?? randomUUID());
    const wait = outer?.wait?.persistent ? undefined : outer?.wait;
    const run = {
      id,
      arguments: json ?? '{}',
      ttlMs: outer?.dataTtlMs,
      secret: outer?.secret,
      wait,
    };
    return ledger
      .outside(() => this.execute(declaration, instance, run))
      .catch((error: unknown) => {
        // The refusal is of the caller's own key, so it must not become that key's answer.
        if (error instanceof IdempotencyException) error.releasesKey = true;
        throw error;
      });
  }

  private async resume(
    declaration: WorkflowDeclaration,
    instance: object,
    message: OutboxMessage,
    tenantId: string,
  ): Promise<void> {
    const record = readWorkRecord(tenantId, message.payload);
    const payload = Buffer.from(record.arguments ?? '', 'base64');
    const decoded = this.codec.decode(record.id, { status: 200, payload });
    if (decoded.kind !== 'kept')
      throw new Error("its arguments can't be read with the secrets in force");
    try {
      await this.execute(declaration, instance, {
        ...record,
        arguments: decoded.content.body.toString(),
      });
    } catch (error) {
      // An attempt that got as far as its steps has taken the lease, and settled the row itself.
      if (isTemporaryRefusal(error)) throw new Postponed(BUSY_DELAY_MS);
      if (error instanceof IdempotencyException || !isPermanent(error)) throw error;
    }
  }

  /** For work that could not get as far as its steps. Any other has parked itself, and said so. */
  private async park(
    { name }: WorkflowDeclaration,
    { tenantId, body }: LeasedMessage,
    settlement: Settlement,
  ): Promise<void> {
    const ledger = this.ledger as StepLedger;
    if (!(await ledger.work.hold(settlement.id, settlement.owner))) return;
    await ledger.outbox.settle([settlement]);
    const { id } = readWorkRecord(tenantId, readEnvelope(body).payload);
    const use = { id, request: { method: 'WORKFLOW', path: name } };
    this.reporter.emit({ type: 'workflow', id: settlement.id, state: 'failed', ...eventOf(use) });
  }

  private async execute(
    { name, options, body }: WorkflowDeclaration,
    instance: object,
    run: Run,
  ): Promise<unknown> {
    const { keyspace } = this.settings.atBoot;
    const byPosition = JSON.parse(run.arguments) as object;
    const parameters = parametersOfValue(byPosition, 'The arguments');
    const canonical = parameters.body.kind === 'value' ? parameters.body.content.toString() : '';
    const retries = new RetryPolicy(name, options, (message) => this.reporter.warn(message));
    const use = { id: run.id, request: { method: 'WORKFLOW', path: name } };
    const policy = { ttlMs: run.ttlMs, secret: run.secret ?? false, steps: true };
    const attempt: Attempt = {
      ...this.attempts.create(use, parameters, policy, run.wait),
      workflow: {
        name,
        arguments: run.arguments,
        canonicalArguments: canonical,
        keyspace,
        retryDelayMs: (attempts, error) => retries.delayAfter(attempts, error),
      },
    };
    const { json } = await this.runner.run(attempt, {
      run: () => body.apply(instance, Object.assign([], byPosition)),
      encode: (value) => toJson(value, `The result of ${JSON.stringify(name)}`),
    });
    return fromJson(json);
  }

  /** Keeps apart the workflows of two operations that share a key, and two calls of one workflow. */
  private operationOf(name: string, outer: Attempt | undefined): string {
    if (!outer) return `WORKFLOW ${name}`;
    const calls = this.calls.get(outer) ?? new Map<string, number>();
    const count = (calls.get(name) ?? 0) + 1;
    this.calls.set(outer, calls.set(name, count));
    return [`WORKFLOW ${name}`, count, keyNameOf(outer.id).operation ?? ''].join('\n');
  }
}
