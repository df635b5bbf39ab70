import { Injectable } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import { ContentTypeRepository } from '../../content-types/catalog/content-type.repository.js';
import { findField, type ContentType } from '../../content-types/content-type.model.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { LockedTypes, typesInReach } from '../deleting/deletion-plan.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { asOperation } from './operation-failed.js';
import type { Operation } from './operations.pipe.js';

export interface BatchHold {
  /** Each operation's type, in the same order. */
  types: ContentType[];
  /** The types that no other writer holds. */
  alone: LockedTypes;
}

/** The locks were chosen by a definition that has changed since. Roll back and start again. */
export class LocksOutdated extends Error {}

/**
 * Operations come in any order, so a batch takes its locks before the first one, in the order that
 * all writers keep: types by name, then entries by id, then unique values. Unique values that several
 * operations take can't be sorted beforehand, so their types are held alone, like a cascade's.
 */
@Injectable()
export class BatchLocks {
  constructor(
    private readonly catalog: Catalog,
    private readonly types: ContentTypeRepository,
    private readonly entries: EntryRepository,
  ) {}

  /** A first attempt chooses its locks by the definitions as last seen, which costs no query. */
  async take(
    context: CallerContext,
    operations: Operation[],
    isRetry: boolean,
  ): Promise<BatchHold> {
    const find = (name: string): Promise<ContentType> =>
      isRetry ? this.catalog.get(context, name) : this.catalog.getCached(context, name);
    const cached: ContentType[] = [];
    for (const [at, { type }] of operations.entries()) {
      cached.push(await asOperation(at, () => find(type)));
    }
    const toHoldAlone = new Set([
      ...contested(operations, cached),
      ...(await this.inReachOfDeletes(context, operations)),
    ]);

    const hold: BatchHold = { types: [], alone: new LockedTypes(this.types, context.tenantId) };
    const held = new Map<string, ContentType | undefined>();
    for (const name of [...new Set([...toHoldAlone, ...cached.map((type) => type.name)])].sort()) {
      if (toHoldAlone.has(name)) await hold.alone.lock([name]);
      held.set(name, await this.types.hold(context.tenantId, name));
    }
    for (const type of cached) {
      const latest = held.get(type.name);
      if (!latest) throw new LocksOutdated();
      hold.types.push(latest);
    }
    if (contested(operations, hold.types).some((name) => !toHoldAlone.has(name))) {
      throw new LocksOutdated();
    }

    const ids = new Set(operations.flatMap((one) => (one.op === 'create' ? [] : [one.id])));
    // A lone entry is locked in its turn, which is early enough unless a unique value comes first.
    const first = operations.find(
      (one, at) => one.op !== 'create' || mayTakeUnique(one, hold.types[at]),
    );
    if (ids.size > (first?.op === 'create' ? 0 : 1))
      await this.entries.lockInOrder(hold.types, [...ids]);
    return hold;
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
function contested(operations: Operation[], types: ContentType[]): string[] {
  const taking = operations.filter((operation, at) => mayTakeUnique(operation, types[at]));
  return taking.length > 1 ? taking.map(({ type }) => type) : [];
}
