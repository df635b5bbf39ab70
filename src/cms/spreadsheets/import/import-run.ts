import { Postponed } from '../../../idempotency/index.js';
import { MAX_REPORTED } from '../../content-types/values/problems.js';
import { HookFailed } from '../../entries/hooks/hook-runner.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import type { Database } from '../../platform/database/database.js';
import { Yielder } from '../../platform/yielder.js';
import { UnreadableFile } from '../files/sheet.js';
import type { ImportErrorDto, ImportReportDto } from './import.dto.js';
import type { ImportJob, ImportRepository } from './import.repository.js';
import type { RowPlan, RowPlanner } from './row-planner.js';
import {
  NO_COUNTS,
  errorsOf,
  isRefusal,
  sum,
  type RowGroup,
  type RowWriter,
} from './row-writer.js';
import { SeenValues } from './seen-values.js';
import type { Table } from './table.js';

/** After this long a transaction commits what it has, so that other writers get their turn. */
const TRANSACTION_MS = 200;
const RESUME_AFTER_MS = 1000;

export interface RunParts {
  database: Database;
  imports: ImportRepository;
  writer: RowWriter;
  /** The importer, with the rights that they have at present. */
  caller: () => Promise<CallerContext>;
  isStopping: () => boolean;
}

/** One process's attempt at one import, from wherever an earlier attempt left it. */
export class ImportRun {
  constructor(
    /** As it was last saved. */
    public job: ImportJob,
    private readonly parts: RunParts,
  ) {}

  async save(changes: Partial<ImportReportDto>): Promise<void> {
    this.job = await this.parts.imports.save(this.job, changes);
  }

  async refuse(errors: ImportErrorDto[]): Promise<void> {
    const { state, processed } = this.job.report;
    const message = `the import stopped part of the way: its rows up to row ${this.job.lastRow} are written`;
    const note = state === 'writing' && processed > 0 ? [{ row: null, field: null, message }] : [];
    await this.save({ state: 'refused', errors: [...errors.slice(0, MAX_REPORTED), ...note] });
  }

  /** Ends the import with a refusal. Any other error is thrown on, so that it is tried again. */
  async refuseFor(error: unknown): Promise<void> {
    if (!isRefusal(error)) throw error;
    await this.refuse(errorsOf(error, (error instanceof UnreadableFile && error.row) || null));
  }

  /** Checks every row and writes none. After a crash it starts again from the first. */
  async check(table: Table, planner: RowPlanner): Promise<void> {
    const { writer, caller } = this.parts;
    const { total, lastRow } = await table.count();
    await this.save({ total });

    const seen = new SeenValues();
    const errors: ImportErrorDto[] = [];
    const yielder = new Yielder();
    let [counts, processed] = [NO_COUNTS, 0];
    for await (const rows of table.batches()) {
      const context = await caller();
      const plans = await planner.plan(context, rows);
      for (const plan of plans) {
        if (plan.row === lastRow) planner.checkLastRow(plan);
        planner.checkRepeats(plan, seen);
      }
      let room = MAX_REPORTED - errors.length;
      try {
        for (const group of writer.groupsOf(this.job, plans.filter(isGood))) {
          this.assertRunning();
          counts = sum(counts, await writer.check(context, this.job, group, room));
          if ((room -= group.length - group.filter(isGood).length) <= 0) break;
          await yielder.yieldIfDue();
        }
      } catch (error) {
        if (!(error instanceof HookFailed)) throw error;
        room = 0;
      }
      errors.push(...plans.flatMap((plan) => plan.errors));
      if (room <= 0 || errors.length >= MAX_REPORTED) break;
      await this.save({ processed: (processed += rows.length) });
    }
    if (errors.length > 0) await this.refuse(errors);
    else if (this.job.options.dry_run) await this.save({ state: 'done', ...counts });
    else await this.save({ state: 'writing', processed: 0 });
  }

  /** Writes the rows that are left. A row is refused here only if something has changed since the check. */
  async write(table: Table, planner: RowPlanner): Promise<void> {
    const { writer, caller } = this.parts;
    for await (const rows of table.batches(this.job.lastRow)) {
      const context = await caller();
      const plans = await planner.plan(context, rows);
      const groups = plans.every(isGood) ? writer.groupsOf(this.job, plans) : [];
      while (groups.length > 0 && plans.every(isGood)) await this.writeSome(context, groups);
      if (!plans.every(isGood)) return this.refuse(plans.flatMap((plan) => plan.errors));
    }
    await this.save({ state: 'done' });
  }

  /** Takes groups from the start of the list, and commits them together with the import's progress. */
  private async writeSome(context: CallerContext, groups: RowGroup[]): Promise<void> {
    const { database, imports, writer } = this.parts;
    const { job } = this;
    this.assertRunning();
    let group: RowGroup | undefined;
    try {
      this.job = await database.transaction(async () => {
        const endsAt = performance.now() + TRANSACTION_MS;
        const yielder = new Yielder();
        let [counts, lastRow] = [sum(job.report, NO_COUNTS), job.lastRow];
        while (performance.now() < endsAt && (group = groups.shift())) {
          counts = sum(counts, await writer.write(context, job, group));
          lastRow = group.at(-1)?.row ?? lastRow;
          await yielder.yieldIfDue();
        }
        const processed = counts.created + counts.updated + counts.unchanged;
        return imports.save(job, { ...counts, processed }, lastRow);
      });
    } catch (error) {
      if (!group || !isRefusal(error)) throw error;
      if (group.length > 1) await writer.check(context, job, group, MAX_REPORTED);
      if (group.every(isGood)) group[0].errors.push(...errorsOf(error, group[0].row));
    }
  }

  /** Another process goes on with the import, or this one once it has started again. */
  private assertRunning(): void {
    if (this.parts.isStopping()) throw new Postponed(RESUME_AFTER_MS);
  }
}

const isGood = ({ errors }: RowPlan): boolean => errors.length === 0;
