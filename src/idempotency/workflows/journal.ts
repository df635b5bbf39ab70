import { randomUUID } from 'node:crypto';
import type { Answer, AnswerCodec } from '../core/answer-codec.js';
import { eventOf, expiryOf, receiptOf, type Attempt } from '../core/attempt.js';
import { KeyTaken } from '../core/engine.js';
import type { IdempotencyEvent, Reporter } from '../core/events.js';
import { keyNameOf, stepId, withSteps } from '../core/owner.js';
import type { Receipt, ReceiptLedger } from '../ledger/receipt-ledger.js';
import { LedgerError } from '../ledger/transaction.js';
import { readEnvelope, writeEnvelope } from '../outbox/envelope.js';
import type { OutboxTable } from '../ports/outbox-table.js';
import type { WorkTable } from '../ports/work-table.js';
import { jsonAnswer } from '../transports/value-runner.js';
import {
  NEVER,
  readWorkRecord,
  RECORDS,
  STEPS_TOPIC,
  topicOf,
  workIdOf,
  type WorkRecord,
} from './work-record.js';

/** A ledger that can keep steps. */
export type StepLedger = ReceiptLedger & { readonly work: WorkTable; readonly outbox: OutboxTable };

export function keepsSteps(ledger: ReceiptLedger | undefined): ledger is StepLedger {
  return ledger?.work !== undefined && ledger.outbox !== undefined;
}

export interface JournalParts {
  readonly ledger: StepLedger;
  readonly codec: AnswerCodec;
  readonly reporter: Reporter;
  /** Whether there is a secret to seal with. */
  readonly canSeal: boolean;
  /** When the renewal of a lease stops. */
  readonly lockMaxAgeMs: number;
}

type State = Extract<IdempotencyEvent, { type: 'workflow' }>['state'];

const RENEWALS_PER_TTL = 3;
/** Parallel calls may leave any number of records, and a statement's parameters are limited. */
const RECORDS_PER_INSERT = 100;
const NO_VALUE: Answer = { status: 200 };

/**
 * What is stored of work in steps: a receipt for each step, and one row that lists the work as
 * unfinished. An attempt leases that row, and each of its commits fails unless the lease still
 * stands. So one attempt writes at a time, whoever else has been paused, resumed or cancelled.
 *
 * A record that follows no write of its own, such as a call's value, is only noted, and commits
 * with the next step. It is flushed before anything outside the database could depend on it.
 */
export class Journal {
  attempts = 1;
  private readonly lease: { id: string; owner: string };
  private readonly records = new Map<string, Receipt>();
  private noted: Receipt[] = [];
  hasRow = false;
  private isClosed = false;
  /** The commit that carries the row or noted records. Others may depend on those, and so wait. */
  private carrying?: Promise<unknown>;
  private renewal?: NodeJS.Timeout;
  private lastRecordAt = 0;

  constructor(
    private readonly attempt: Attempt,
    private readonly parts: JournalParts,
  ) {
    this.lease = { id: workIdOf(attempt.id), owner: randomUUID() };
  }

  get names(): string[] {
    return [...this.records.keys()];
  }

  /** Takes over from an earlier attempt. Throws if the work has failed. */
  async resume(): Promise<void> {
    const { ledger } = this.parts;
    const { id, lockTtlMs, workflow } = this.attempt;
    const row = await ledger.work.take(this.lease, lockTtlMs);
    if (row?.state === 'failed') {
      throw new LedgerError(
        'this work has failed, and waits for an operator to resume or cancel it',
      );
    }
    if (row) this.begin(row.attempts);
    if (row && workflow) {
      // Under a renamed keyspace, a call that is made again would else get a new key.
      const { keyspace } = readWorkRecord(id.tenantId, readEnvelope(row.body).payload);
      workflow.keyspace = keyspace ?? workflow.keyspace;
    }
    // The earlier attempt could commit until its lease was taken, so its records are read only now.
    for (const receipt of await ledger.find(withSteps(id))) {
      const { step } = keyNameOf(receipt);
      if (step === undefined) throw new KeyTaken();
      this.records.set(step, receipt);
    }
  }

  has(name: string): boolean {
    return this.records.has(name);
  }

  read(name: string): Answer | undefined {
    const receipt = this.records.get(name);
    if (!receipt) return undefined;
    const decoded = this.parts.codec.decode(receipt, receipt);
    if (decoded.kind === 'unreadable') {
      throw new Error(
        `the record of ${JSON.stringify(name)} can't be read with the secrets in force`,
      );
    }
    return {
      status: receipt.status,
      content: decoded.kind === 'kept' ? decoded.content : undefined,
    };
  }

  /** Keeps a record for the next commit. */
  note(name: string, answer = NO_VALUE): void {
    const receipt = this.recordOf(name, answer);
    this.records.set(name, receipt);
    this.noted.push(receipt);
  }

  /** Commits what `work` writes, together with its answer under this name and all that was noted. */
  async commit(name: string, work: () => Promise<Answer>): Promise<void> {
    let receipt: Receipt | undefined;
    await this.write(async () => [(receipt = this.recordOf(name, await work()))]);
    if (receipt) this.records.set(name, receipt);
  }

  /** Makes the work's row and all that was noted durable. */
  async flush(): Promise<void> {
    while (this.carrying) await this.carrying;
    if (this.records.size === 0) this.note(RECORDS.start);
    if (!this.hasRow || this.noted.length > 0) await this.write(() => Promise.resolve([]));
  }

  /** Records that the work is to be undone. Its undos then have all of its attempts. */
  async decide(answer: Answer): Promise<void> {
    this.attempts = 1;
    this.note(RECORDS.decision, this.kept(answer));
    await this.flush();
  }

  /** Ends the work with the key's own receipt. Its steps then expire with that. */
  async finish(answer: Answer): Promise<Receipt> {
    const { ledger, codec } = this.parts;
    const { attempt, lease } = this;
    const expiresAt = expiryOf(attempt);
    const stored = codec.encode(attempt.id, this.kept(answer), attempt.secret);
    const receipt = receiptOf(attempt, stored, expiresAt);
    await ledger.transaction(async () => {
      if (this.hasRow && !(await ledger.work.remove(lease.id, lease.owner))) throw new KeyTaken();
      if (this.records.size > this.noted.length)
        await ledger.expire(withSteps(attempt.id), expiresAt);
      await this.insert([...this.noted.map((record) => ({ ...record, expiresAt })), receipt]);
    });
    this.close();
    if (this.hasRow) this.announce(answer.status < 400 ? 'done' : 'undone');
    return receipt;
  }

  /**
   * Leaves the work for a later attempt, or with no delay for an operator. Never rejects: if the
   * database is away, the lease runs out, and the work is resumed all the same.
   */
  async suspend(error: string, delayMs: number | undefined): Promise<void> {
    const { ledger } = this.parts;
    const { lease } = this;
    // A failure matters only as the way to a later record, and a later attempt may fail otherwise.
    const values = this.noted.filter(
      (record) => !keyNameOf(record).step?.startsWith(RECORDS.failure('')),
    );
    try {
      // A workflow is tried again even if it has done nothing yet, unless another holder has.
      if (
        !this.hasRow &&
        this.attempt.workflow &&
        (await ledger.find(withSteps(this.attempt.id))).length === 0
      ) {
        this.noted = values;
        if (!this.has(RECORDS.start)) this.note(RECORDS.start);
        await this.flush();
      } else if (this.hasRow && values.length > 0) {
        // What a call gave is a fact, and an undo needs it, even if the lease has been taken.
        await ledger.transaction(async () => {
          if (await ledger.work.hold(lease.id)) await this.insert(values);
        });
      }
    } catch {
      // The next attempt makes those calls again, with the same keys.
    }
    this.close();
    if (!this.hasRow) return;
    const how =
      delayMs === undefined ? { kind: 'parked' as const } : { kind: 'retry' as const, delayMs };
    await ledger.outbox.settle([{ ...lease, ...how, error }]).then(
      () => this.announce(delayMs === undefined ? 'failed' : 'waiting'),
      () => undefined,
    );
  }

  /** Leaves the work as a dead process does: what was only noted is lost, and the lease runs out. */
  abandon(): Promise<void> {
    this.close();
    return this.parts.ledger.outbox.renew([this.lease], 0);
  }

  private async write(work: () => Promise<Receipt[]>): Promise<void> {
    const { ledger } = this.parts;
    const { lease } = this;
    while (this.carrying) await this.carrying;
    const [carried, addsRow] = [this.noted.splice(0), !this.hasRow];
    const committing = ledger.transaction(async () => {
      const receipts = await work();
      if (this.isClosed) throw new KeyTaken();
      if (!addsRow && !(await ledger.work.hold(lease.id, lease.owner, this.attempts)))
        throw new KeyTaken();
      await this.insert([...carried, ...receipts]);
      if (addsRow) await this.addRow();
    });
    const carries = addsRow || carried.length > 0;
    const settling = committing.then(
      () => (addsRow ? this.begin(1) : undefined),
      () => void this.noted.unshift(...carried),
    );
    if (carries) this.carrying = settling.then(() => (this.carrying = undefined));
    await (carries ? this.carrying : settling);
    await committing;
  }

  private async insert(receipts: readonly Receipt[]): Promise<void> {
    for (let start = 0; start < receipts.length; start += RECORDS_PER_INSERT) {
      const some = receipts.slice(start, start + RECORDS_PER_INSERT);
      if (!(await this.parts.ledger.insertAll(some))) throw new KeyTaken();
    }
  }

  private addRow(): Promise<void> {
    const { id, request, workflow, dataTtlMs, secret, lockTtlMs } = this.attempt;
    const { ledger, codec, canSeal } = this.parts;
    const sealed = workflow && codec.encode(id, jsonAnswer(workflow.arguments), canSeal).payload;
    const payload: WorkRecord = {
      v: 1,
      userId: id.userId,
      key: id.key,
      name: workflow?.name ?? `${request.method} ${request.path}`,
      ...(sealed && {
        keyspace: workflow.keyspace,
        ttlMs: dataTtlMs,
        secret,
        arguments: sealed.toString('base64'),
      }),
    };
    const topic = workflow ? topicOf(workflow.name) : STEPS_TOPIC;
    const row = {
      id: this.lease.id,
      topic,
      tenantId: id.tenantId,
      body: writeEnvelope(topic, { payload }),
    };
    return ledger.work.add(row, this.lease.owner, lockTtlMs);
  }

  /** Records are shown in the order of their times, so no two get the same. */
  private recordOf(name: string, answer: Answer): Receipt {
    const { request, secret } = this.attempt;
    const id = stepId(this.attempt.id, name);
    const stored = this.parts.codec.encode(id, answer, secret);
    this.lastRecordAt = Math.max(Date.now(), this.lastRecordAt + 1);
    return receiptOf({ id, request }, stored, NEVER, new Date(this.lastRecordAt));
  }

  /** Nobody can ask for the answer of a request without a key, so it is not stored. */
  private kept(answer: Answer): Answer {
    return this.attempt.hasNoRepeats ? { status: answer.status } : answer;
  }

  private begin(attempts: number): void {
    const { ledger, lockMaxAgeMs } = this.parts;
    const { lockTtlMs } = this.attempt;
    const renewUntil = performance.now() + lockMaxAgeMs;
    const renew = (): void => {
      if (performance.now() > renewUntil) return;
      ledger.outside(() => ledger.outbox.renew([this.lease], lockTtlMs)).catch(() => undefined);
    };
    this.hasRow = true;
    this.attempts = attempts;
    if (!this.isClosed) this.renewal = setInterval(renew, lockTtlMs / RENEWALS_PER_TTL).unref();
    this.announce('running');
  }

  private close(): void {
    this.isClosed = true;
    clearInterval(this.renewal);
  }

  private announce(state: State): void {
    const { reporter } = this.parts;
    if (reporter.observed)
      reporter.emit({ type: 'workflow', id: this.lease.id, state, ...eventOf(this.attempt) });
  }
}
