import { HttpException, Injectable } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import { EntryHooks } from '../../entries/hooks/entry-hooks.js';
import { HookFailed } from '../../entries/hooks/hook-runner.js';
import type { Data } from '../../entries/input/entry-input.js';
import { EntryCreator } from '../../entries/writing/entry-creator.js';
import { EntryUpdater } from '../../entries/writing/entry-updater.js';
import { readChanges } from '../../entries/writing/entry-validator.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Database } from '../../platform/database/database.js';
import { reasonOf } from '../../platform/errors/error.filter.js';
import type { FieldError } from '../../platform/errors/validation-failed.js';
import type { ImportErrorDto, ImportReportDto } from './import.dto.js';
import type { ImportJob } from './import.repository.js';
import type { RowPlan } from './row-planner.js';

/** Each update takes several queries, and other writers may be waiting. */
const UPDATES_A_GROUP = 20;

export type Counts = Pick<ImportReportDto, 'created' | 'updated' | 'unchanged'>;

/** Rows that follow each other and are written together: their updates in turn, then all their creates. */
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
    private readonly catalog: Catalog,
    private readonly creator: EntryCreator,
    private readonly updater: EntryUpdater,
    private readonly hooks: EntryHooks,
  ) {}

  /** A hook may be slow, so with one each row goes alone, and a transaction can end between any two. */
  groupsOf({ typeName }: ImportJob, plans: RowPlan[]): RowGroup[] {
    if (this.hooks.hasAny(typeName)) return plans.map((plan) => [plan]);
    const groups: RowGroup[] = [];
    let room = 0;
    for (const plan of plans) {
      if (room > 0) groups.at(-1)?.push(plan);
      else {
        groups.push([plan]);
        room = UPDATES_A_GROUP;
      }
      if (isUpdate(plan)) room--;
    }
    return groups;
  }

  /** Call it in a transaction. */
  async write(context: CallerContext, job: ImportJob, group: RowGroup): Promise<Counts> {
    const counts = await this.update(context, job, group);
    const [items, { locale }] = [newData(group), job.options];
    const [only, another] = items;
    // Only a single create's refusal names plain fields.
    if (another) await this.creator.createMany(context, job.typeName, items, locale);
    else if (only) await this.creator.createOne(context, job.typeName, only, locale);
    return { ...counts, created: items.length };
  }

  /**
   * Gives what writing the rows would, and keeps none. A refusal is added to its row's errors, and
   * a group that is refused is halved until the rows are found, or `room` of them are.
   */
  async check(
    context: CallerContext,
    job: ImportJob,
    group: RowGroup,
    room: number,
  ): Promise<Counts> {
    try {
      const counts = await this.database.rollingBack(() => this.update(context, job, group));
      const [items, { locale }] = [newData(group), job.options];
      if (items.length > 0) await this.creator.check(context, job.typeName, items, locale);
      return { ...counts, created: items.length };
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

  /** Writes those of the rows that have an entry. */
  private async update(
    context: CallerContext,
    { typeName, options: { locale } }: ImportJob,
    group: RowGroup,
  ): Promise<Counts> {
    const counts = { ...NO_COUNTS };
    let type: ContentType | undefined;
    for (const plan of group) {
      if (!plan.entry) continue;
      const { id, version } = plan.entry;
      let written = { version };
      if (isUpdate(plan)) {
        type ??= await this.catalog.hold(context, typeName);
        const at = { type: typeName, id, expected: undefined, locale };
        const held = await this.updater.hold(context, type, at);
        const input = await readChanges(context, held.type, held.entry, plan.data);
        written = await this.updater.updateHeld(context, held, input);
      }
      counts[written.version === version ? 'unchanged' : 'updated']++;
    }
    return counts;
  }
}

const isUpdate = ({ entry, data }: RowPlan): boolean => !!entry && Object.keys(data).length > 0;

const newData = (group: RowGroup): Data[] =>
  group.filter(({ entry }) => !entry).map(({ data }) => data);
