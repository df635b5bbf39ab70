import { Inject, Injectable } from '@nestjs/common';
import { AnswerCodec } from '../core/answer-codec.js';
import { eventOf } from '../core/attempt.js';
import { Reporter } from '../core/events.js';
import { keyNameOf, ownerOf, stepId, withoutStep, withSteps, type Owner } from '../core/owner.js';
import type { Receipt, ReceiptStamp } from '../ledger/receipt-ledger.js';
import { readEnvelope } from '../outbox/envelope.js';
import { scopeOf, type ScopedKey } from '../ports/model.js';
import type { WorkQuery, WorkRow } from '../ports/work-table.js';
import { IDEMPOTENCY_OPTIONS, type IdempotencyOptions } from '../settings/idempotency.options.js';
import { ResolvedSettings } from '../settings/resolved-settings.js';

import { keepError, PermanentError } from '../transports/permanent-error.js';
import { jsonAnswer } from '../transports/value-runner.js';
import { keepsSteps, type StepLedger } from './journal.js';
import {
  NEVER,
  readWorkRecord,
  RECORDS,
  STEPS_TOPIC,
  timelineOf,
  type StepEvent,
} from './work-record.js';

/** Unfinished work, as an operator sees it. It shows neither arguments nor values. */
export interface UnfinishedWork extends Omit<WorkRow, 'body' | 'topic'>, Owner {
  readonly name: string;
  readonly key: string;
  /** False for `steps: true`, whose code only a retry can reach. */
  readonly resumesByItself: boolean;
  /** Whether it has been cancelled, or has met a final error. */
  readonly isUndoing: boolean;
  readonly steps: StepEvent[];
}

export interface WorkPage {
  readonly work: UnfinishedWork[];
  readonly total: number;
}

const ROWS_A_READ = 500;

/** What an operator can do with the workflows and steps that have not ended. */
@Injectable()
export class WorkOperations {
  private readonly ledger?: StepLedger;

  constructor(
    @Inject(IDEMPOTENCY_OPTIONS) { receipts }: IdempotencyOptions,
    private readonly codec: AnswerCodec,
    private readonly settings: ResolvedSettings,
    private readonly reporter: Reporter,
  ) {
    if (keepsSteps(receipts)) this.ledger = receipts;
  }

  /** Oldest first. */
  async list(query: WorkQuery): Promise<UnfinishedWork[]> {
    return this.describe(query.tenantId, (await this.ledger?.work.list(query)) ?? []);
  }

  /** As {@link list}, with the size of the whole list, and perhaps of one user's work alone. */
  async page(query: WorkQuery, userId?: string): Promise<WorkPage> {
    if (userId !== undefined) return this.pageOfUser(query, userId);
    const [work, counts = []] = await Promise.all([
      this.list(query),
      this.ledger?.work.count(query.tenantId),
    ]);
    const matching = counts.filter(({ state }) => state === (query.state ?? state));
    return { work, total: matching.reduce((sum, { count }) => sum + count, 0) };
  }

  /** Makes the work due now, with its attempts anew. Work that is running is left to run. */
  resume(tenantId: string, workId: string): Promise<boolean> {
    return this.change(tenantId, workId, async (ledger, row, id) => {
      if (row.state === 'running') return;
      await ledger.work.restart(row.id);
      this.announce(ledger, row, await this.stepsOf(id), 'waiting');
    });
  }

  /**
   * Has the work undone. A running attempt loses its lease, so it commits nothing more. Work with
   * `steps: true` leaves the list at once, and is undone if its client retries within the data TTL.
   */
  cancel(tenantId: string, workId: string): Promise<boolean> {
    return this.change(tenantId, workId, async (ledger, row, id) => {
      const receipts = await this.stepsOf(id);
      const [first] = receipts;
      const { status, json } = keepError(new PermanentError('This work was cancelled'));
      for (const name of [RECORDS.decision, ...(row.state === 'failed' ? [RECORDS.force] : [])]) {
        if (!first || receipts.some((receipt) => keyNameOf(receipt).step === name)) continue;
        const step = stepId(id, name);
        const answer = this.codec.encode(step, { ...jsonAnswer(json), status }, false);
        await ledger.insert({
          ...first,
          ...step,
          ...answer,
          createdAt: new Date(),
          expiresAt: NEVER,
        });
      }
      if (row.topic === STEPS_TOPIC) {
        await ledger.work.remove(row.id);
        await ledger.expire(withSteps(id), new Date(Date.now() + this.settings.live().dataTtl));
      } else await ledger.work.restart(row.id);
      this.announce(ledger, row, receipts, row.topic === STEPS_TOPIC ? 'undone' : 'waiting');
    });
  }

  /** Holds the work's row while it is changed. False if the tenant has no such work. */
  private async change(
    tenantId: string,
    workId: string,
    change: (ledger: StepLedger, row: WorkRow, id: ScopedKey) => Promise<void>,
  ): Promise<boolean> {
    const { ledger } = this;
    const find = async (): Promise<WorkRow | undefined> =>
      (await ledger?.work.list({ tenantId, id: workId, limit: 1, offset: 0 }))?.[0];
    if (!ledger || !(await find())) return false;
    return ledger.transaction(async () => {
      // In a savepoint the ledger says at once whether the row is still there.
      const row = (await ledger.savepoint(() => ledger.work.hold(workId))) && (await find());
      if (row) await change(ledger, row, recordOf(row).id);
      return Boolean(row);
    });
  }

  /** Only a row's body names its user, so this reads all of the tenant's unfinished work. */
  private async pageOfUser(query: WorkQuery, userId: string): Promise<WorkPage> {
    const page: WorkRow[] = [];
    let total = 0;
    for (let offset = 0; ; offset += ROWS_A_READ) {
      const rows = (await this.ledger?.work.list({ ...query, limit: ROWS_A_READ, offset })) ?? [];
      for (const row of rows) {
        if (ownerOf(recordOf(row).id).userId !== userId) continue;
        if (total++ >= query.offset && page.length < query.limit) page.push(row);
      }
      if (rows.length < ROWS_A_READ) break;
    }
    return { work: await this.describe(query.tenantId, page), total };
  }

  private async describe(tenantId: string, rows: readonly WorkRow[]): Promise<UnfinishedWork[]> {
    if (!this.ledger || rows.length === 0) return [];
    const page = rows.map((row) => ({ row, ...recordOf(row) }));
    const stamps = new Map(page.map(({ id }) => [scopeOf(id), [] as ReceiptStamp[]]));
    const keys = new Set(page.map(({ key }) => key));
    for (const stamp of await this.ledger.findStamps(tenantId, [...keys])) {
      stamps.get(scopeOf(withoutStep(stamp)))?.push(stamp);
    }
    return page.map(({ row, id, name }) => {
      const { state, attempts, error, dueAt, createdAt } = row;
      const records = stamps.get(scopeOf(id)) ?? [];
      return {
        ...{ id: row.id, name, key: id.key, state, attempts, error, dueAt, createdAt },
        ...ownerOf(id),
        resumesByItself: row.topic !== STEPS_TOPIC,
        isUndoing: records.some((record) => keyNameOf(record).step === RECORDS.decision),
        steps: timelineOf(records),
      };
    });
  }

  private async stepsOf(id: ScopedKey): Promise<Receipt[]> {
    return (await this.ledger?.find(withSteps(id))) ?? [];
  }

  private announce(
    ledger: StepLedger,
    row: WorkRow,
    [request]: Receipt[],
    state: 'waiting' | 'undone',
  ): void {
    ledger.afterEnd((committed) => {
      if (!committed || !request) return;
      this.reporter.emit({
        type: 'workflow',
        id: row.id,
        state,
        ...eventOf({ id: request, request }),
      });
    });
  }
}

function recordOf({ tenantId, body }: WorkRow): ReturnType<typeof readWorkRecord> {
  return readWorkRecord(tenantId, readEnvelope(body).payload);
}
