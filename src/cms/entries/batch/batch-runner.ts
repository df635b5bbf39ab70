import { Injectable } from '@nestjs/common';
import { assertMayUse } from '../../content-types/catalog/catalog.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import { assertMayDo } from '../../platform/context/actions.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Database } from '../../platform/database/database.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { Yielder } from '../../platform/yielder.js';
import type { LockedTypes } from '../deleting/deletion-plan.js';
import { EntryDeleter } from '../deleting/entry-deleter.js';
import type { EntryDto } from '../entries.dto.js';
import type { RevisionKind } from '../entry.model.js';
import type { Data } from '../input/entry-input.js';
import { MAX_PAGE_MIB } from '../storage/page-size.js';
import { EntryCreator } from '../writing/entry-creator.js';
import { EntryLocks, type HeldEntry } from '../writing/entry-locks.js';
import { EntryUpdater, readChanges } from '../writing/entry-updater.js';
import { shownToWriter } from '../writing/write-answer.js';
import { BatchLocks, LocksOutdated } from './batch-locks.js';
import { incremented } from './increment.js';
import { asOperation } from './operation-failed.js';
import type { Operation } from './operations.pipe.js';

const MAX_OPERATIONS_IN_A_QUICK_WRITE = 10;

type Result = EntryDto | null;

/** Runs operations on entries in one transaction. */
@Injectable()
export class BatchRunner {
  constructor(
    private readonly database: Database,
    private readonly batchLocks: BatchLocks,
    private readonly locks: EntryLocks,
    private readonly creator: EntryCreator,
    private readonly updater: EntryUpdater,
    private readonly deleter: EntryDeleter,
  ) {}

  async run(context: CallerContext, operations: Operation[]): Promise<Result[]> {
    for (const [at, { op, type }] of operations.entries()) {
      await asOperation(at, () => {
        assertMayDo(context, op === 'increment' ? 'update' : op);
        assertMayUse(context, type);
      });
    }
    const slow =
      operations.length > MAX_OPERATIONS_IN_A_QUICK_WRITE ||
      operations.some(({ op }) => op === 'delete');
    for (let isRetry = false; ; isRetry = true) {
      try {
        return await this.database.transaction(() => this.runAll(context, operations, isRetry), {
          slow,
        });
      } catch (error) {
        if (!(error instanceof LocksOutdated)) throw error;
      }
    }
  }

  private async runAll(
    context: CallerContext,
    operations: Operation[],
    isRetry: boolean,
  ): Promise<Result[]> {
    const { types, alone } = await this.batchLocks.take(context, operations, isRetry);
    const results: Result[] = [];
    const yielder = new Yielder();
    let length = 0;
    for (const [at, operation] of operations.entries()) {
      const type = types[at] as ContentType;
      const result = await asOperation(at, () => this.runOne(context, operation, type, alone));
      results.push(result);
      length += result?.data.toString().length ?? 0;
      if (length > MAX_PAGE_MIB * 2 ** 20) {
        const message = `operations.${at} takes the batch's entries over ${MAX_PAGE_MIB} MiB: send fewer`;
        throw ValidationFailed.of(`operations.${at}`, 'too_long', message);
      }
      await yielder.yieldIfDue();
    }
    return results;
  }

  private async runOne(
    context: CallerContext,
    operation: Operation,
    type: ContentType,
    alone: LockedTypes,
  ): Promise<Result> {
    switch (operation.op) {
      case 'create':
        return this.creator.createHeld(context, type, operation.data);
      case 'update':
        return this.update(context, await this.locks.hold(type, operation), operation.data);
      case 'increment': {
        const held = await this.locks.hold(type, operation);
        const sums = incremented(type, held.entry, operation.data);
        // The caller didn't write the sums, and could read any number by adding 0 to it.
        const written = { values: new Map(), links: new Map() };
        return shownToWriter(
          context,
          type,
          written,
          await this.update(context, held, sums, 'increment'),
        );
      }
      case 'delete':
        await this.deleter.deleteHeld(context, alone, type, operation);
        return null;
    }
  }

  private async update(
    context: CallerContext,
    held: HeldEntry,
    data: Data,
    kind?: RevisionKind,
  ): Promise<EntryDto> {
    const input = await readChanges(held.type, held.entry, data);
    return this.updater.updateHeld(context, held, input, kind);
  }
}
