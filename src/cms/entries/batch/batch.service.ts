import { Injectable } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import { ContentTypeRepository } from '../../content-types/catalog/content-type.repository.js';
import { findField, type ContentType } from '../../content-types/content-type.model.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { assertMay } from '../../platform/context/rights.js';
import { Database } from '../../platform/database/database.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { Yielder } from '../../platform/yielder.js';
import { LockedTypes, typesInReach } from '../deleting/deletion-plan.js';
import { EntryDeleter } from '../deleting/entry-deleter.js';
import type { EntryDto } from '../entries.dto.js';
import { assertWritable } from '../entry-access.js';
import type { HeldEntry, RevisionKind } from '../entry.model.js';
import type { Data } from '../input/entry-input.js';
import { typeToWrite } from '../locales/translating.js';
import { shownToWriter } from '../reading/entry-view.js';
import { MAX_PAGE_MIB } from '../storage/batches.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { EntryCreator } from '../writing/entry-creator.js';
import { EntryUpdater } from '../writing/entry-updater.js';
import { readChanges } from '../writing/entry-validator.js';
import { incremented } from './increment.js';
import { asOperation, type Operation } from './operations.js';
import { isReference, withIds } from './references.js';

const MAX_OPERATIONS_IN_A_QUICK_WRITE = 10;

type Result = EntryDto | null;

interface BatchLocks {
  /** Each operation's type, in the same order. */
  types: ContentType[];
  /** The types that no other writer holds. */
  locked: LockedTypes;
}

/** The locks were chosen by a definition that has changed since. Roll back and start again. */
class LocksOutdated extends Error {}

/** Runs operations on entries in one transaction. */
@Injectable()
export class BatchService {
  constructor(
    private readonly database: Database,
    private readonly creator: EntryCreator,
    private readonly updater: EntryUpdater,
    private readonly deleter: EntryDeleter,
    private readonly catalog: Catalog,
    private readonly types: ContentTypeRepository,
    private readonly entries: EntryRepository,
  ) {}

  async run(context: CallerContext, operations: Operation[]): Promise<Result[]> {
    for (const [at, { op, type }] of operations.entries()) {
      await asOperation(at, () => assertMay(context, type, op === 'increment' ? 'update' : op));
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
    const { types, locked } = await this.takeLocks(context, operations, isRetry);
    const results: Result[] = [];
    const yielder = new Yielder();
    let length = 0;
    for (const [at, operation] of operations.entries()) {
      const type = types[at] as ContentType;
      const result = await asOperation(at, () =>
        this.runOne(context, withIds(operation, type, results), type, locked),
      );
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
    locked: LockedTypes,
  ): Promise<Result> {
    switch (operation.op) {
      case 'create':
        return this.creator.createHeld(
          context,
          typeToWrite(type, operation.locale),
          operation.data,
        );
      case 'update':
        return this.update(
          context,
          await this.updater.hold(context, type, operation),
          operation.data,
        );
      case 'increment': {
        const held = await this.updater.hold(context, type, operation);
        assertWritable(context, type, held.entry, operation.data);
        const sums = incremented(held.type, held.entry, operation.data);
        // The caller didn't write the sums, and could read any number by adding 0 to it.
        const written = { values: new Map(), links: new Map() };
        const updated = await this.update(context, held, sums, 'increment');
        return shownToWriter(context, type, written, updated);
      }
      case 'delete':
        await this.deleter.deleteHeld(context, locked, type, operation);
        return null;
    }
  }

  private async update(
    context: CallerContext,
    held: HeldEntry,
    data: Data,
    kind?: RevisionKind,
  ): Promise<EntryDto> {
    const input = await readChanges(context, held.type, held.entry, data);
    return this.updater.updateHeld(context, held, input, kind);
  }

  /**
   * Operations come in any order, so a batch takes its locks first, in the order that all writers
   * keep: types by name, then entries by id, then unique values. Unique values that several
   * operations take can't be sorted beforehand, so their types are locked as for a cascade.
   * A first attempt chooses its locks by the cached definitions, which costs no query.
   */
  private async takeLocks(
    context: CallerContext,
    operations: Operation[],
    isRetry: boolean,
  ): Promise<BatchLocks> {
    const find = (name: string): Promise<ContentType> =>
      isRetry ? this.catalog.get(context, name) : this.catalog.getCached(context, name);
    const cached: ContentType[] = [];
    for (const [at, { type }] of operations.entries()) {
      cached.push(await asOperation(at, () => find(type)));
    }
    const exclusive = new Set([
      ...typesTakingUniqueValues(operations, cached),
      ...(await this.inReachOfDeletes(context, operations)),
    ]);

    const locks: BatchLocks = { types: [], locked: new LockedTypes(this.types, context.tenantId) };
    const held = new Map<string, ContentType | undefined>();
    for (const name of [...new Set([...exclusive, ...cached.map((type) => type.name)])].sort()) {
      if (exclusive.has(name)) await locks.locked.lock([name]);
      held.set(name, await this.types.hold(context.tenantId, name));
    }
    for (const type of cached) {
      const latest = held.get(type.name);
      if (!latest) throw new LocksOutdated();
      locks.types.push(latest);
    }
    if (typesTakingUniqueValues(operations, locks.types).some((name) => !exclusive.has(name))) {
      throw new LocksOutdated();
    }

    const ids = new Set(
      operations.flatMap((one) => (one.op === 'create' || isReference(one.id) ? [] : [one.id])),
    );
    // A lone entry is locked in its turn, which is early enough unless a unique value comes first.
    const first = operations.find(
      (one, at) => one.op !== 'create' || mayTakeUnique(one, locks.types[at]),
    );
    if (ids.size > (first?.op === 'create' ? 0 : 1))
      await this.entries.lockInOrder(locks.types, [...ids]);
    return locks;
  }

  private async inReachOfDeletes(
    context: CallerContext,
    operations: Operation[],
  ): Promise<string[]> {
    const names = new Set(operations.filter(({ op }) => op === 'delete').map(({ type }) => type));
    const all = names.size > 0 ? await this.types.list(context.tenantId) : [];
    return typesInReach([...names], all);
  }
}

function mayTakeUnique(operation: Operation, type: ContentType | undefined): boolean {
  if (!type || operation.op === 'delete') return false;
  if (operation.op === 'create') return type.fields.some(({ unique }) => unique);
  return Object.keys(operation.data).some((name) => findField(type, name)?.unique);
}

/** The types of the operations that may take a unique value, if there are several of those. */
function typesTakingUniqueValues(operations: Operation[], types: ContentType[]): string[] {
  const taking = operations.filter((operation, at) => mayTakeUnique(operation, types[at]));
  return taking.length > 1 ? taking.map(({ type }) => type) : [];
}
