import { HttpException, Injectable } from '@nestjs/common';
import { HookFailed, HookRunner } from '../../entries/hooks/hook-runner.js';
import { EntryCreator } from '../../entries/writing/entry-creator.js';
import { EntryUpdater } from '../../entries/writing/entry-updater.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Database } from '../../platform/database/database.js';
import { reasonOf } from '../../platform/errors/error.filter.js';
import type { FieldError } from '../../platform/errors/validation-failed.js';
import type { ImportErrorDto, ImportReportDto } from './import.dto.js';
import type { ImportJob } from './import.repository.js';
import type { RowPlan } from './row-planner.js';

export type Counts = Pick<ImportReportDto, 'created' | 'updated' | 'unchanged'>;

/** Rows that are written together: one update, or creates that follow each other. */
export type RowGroup = [RowPlan, ...RowPlan[]];

export const NO_COUNTS: Counts = { created: 0, updated: 0, unchanged: 0 };

export const sum = (a: Counts, b: Counts): Counts => ({
  created: a.created + b.created,
  updated: a.updated + b.updated,
  unchanged: a.unchanged + b.unchanged,
});

/** Whether trying again would only end in the same way. */
export const isRefusal = (error: unknown): error is HttpException =>
  error instanceof HookFailed || (error instanceof HttpException && error.getStatus() < 500);

export function errorsOf(refusal: HttpException, row: number | null): ImportErrorDto[] {
  const { errors } = refusal.getResponse() as { errors?: FieldError[] };
  const named = errors?.map(({ field, message, code }) => {
    const advice = code === 'unique' ? `: to update that entry, send match=${field}` : '';
    return { row, field, message: message + advice };
  });
  return named ?? [{ row, field: null, message: reasonOf(refusal) }];
}

/** Writes rows through the API's own writers, so that rights, rules and hooks all hold. */
@Injectable()
export class RowWriter {
  constructor(
    private readonly database: Database,
    private readonly creator: EntryCreator,
    private readonly updater: EntryUpdater,
    private readonly hooks: HookRunner,
  ) {}

  /** A hook may be slow, so with one each row goes alone, and a transaction can end between any two. */
  groupsOf({ typeName }: ImportJob, plans: RowPlan[]): RowGroup[] {
    const hasHooks = this.hooks.has('before', typeName) || this.hooks.has('after', typeName);
    const groups: RowGroup[] = [];
    for (const plan of plans) {
      const last = groups.at(-1);
      if (last && !hasHooks && !plan.entry && !last[0].entry) last.push(plan);
      else groups.push([plan]);
    }
    return groups;
  }

  async write(
    context: CallerContext,
    { typeName, options: { locale } }: ImportJob,
    group: RowGroup,
  ): Promise<Counts> {
    const [{ entry, data }] = group;
    if (entry) {
      const at = { type: typeName, id: entry.id, expected: undefined, locale };
      const { version } =
        Object.keys(data).length > 0 ? await this.updater.update(context, at, data) : entry;
      return { ...NO_COUNTS, [version === entry.version ? 'unchanged' : 'updated']: 1 };
    }
    if (group.length === 1) await this.creator.createOne(context, typeName, data, locale);
    else
      await this.creator.createMany(
        context,
        typeName,
        group.map((plan) => plan.data),
        locale,
      );
    return { ...NO_COUNTS, created: group.length };
  }

  /**
   * Writes the rows and rolls them back. A refusal is added to its row's errors, and a group that
   * is refused is halved until the rows are found, or `room` of them are.
   */
  async check(
    context: CallerContext,
    job: ImportJob,
    group: RowGroup,
    room: number,
  ): Promise<Counts> {
    try {
      return await this.database.rollingBack(() => this.write(context, job, group));
    } catch (error) {
      if (!isRefusal(error)) throw error;
      const half = Math.ceil(group.length / 2);
      const countBad = (): number => group.filter(({ errors }) => errors.length > 0).length;
      for (const part of group.length > 1 ? [group.slice(0, half), group.slice(half)] : []) {
        if (countBad() < room) await this.check(context, job, part as RowGroup, room - countBad());
      }
      if (countBad() === 0) group[0].errors.push(...errorsOf(error, group[0].row));
      // A hook that fails would keep other writers waiting for as long again at each further row.
      if (error instanceof HookFailed) throw error;
      return NO_COUNTS;
    }
  }
}
