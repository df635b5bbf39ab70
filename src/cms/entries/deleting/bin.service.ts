import { ConflictException, Injectable } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import { ContentTypeRepository } from '../../content-types/catalog/content-type.repository.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import { storedType } from '../../content-types/locales/localized-types.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { assertMay, type Action } from '../../platform/context/rights.js';
import { Database } from '../../platform/database/database.js';
import { assertVersion } from '../../platform/http/versions.js';
import type { EntryDto } from '../entries.dto.js';
import { assertMayOn } from '../entry-access.js';
import { orNotFound, type EntryAddress, type EntryInput } from '../entry.model.js';
import type { Data } from '../input/entry-input.js';
import { findRelation } from '../input/query.js';
import { shownToWriter } from '../reading/entry-view.js';
import { EntryRepository, type LockedRow } from '../storage/entry.repository.js';
import { EntryAnnouncer } from '../writing/entry-announcer.js';
import { readChanges } from '../writing/entry-validator.js';
import { DeletionAccess } from './deletion-access.js';
import { LockedTypes, isRequired, takeNew, typesRequiredBy, type Group } from './deletion-plan.js';
import { DeletionRepository } from './deletion.repository.js';
import { EntryUndeleter } from './entry-undeleter.js';

/** Takes entries out of the bin: back among the live ones, or for good. */
@Injectable()
export class BinService {
  constructor(
    private readonly database: Database,
    private readonly catalog: Catalog,
    private readonly types: ContentTypeRepository,
    private readonly entries: EntryRepository,
    private readonly deletions: DeletionRepository,
    private readonly undeleter: EntryUndeleter,
    private readonly access: DeletionAccess,
    private readonly announcer: EntryAnnouncer,
  ) {}

  /** Undoes the delete that took the entry or, if `alone`, only the entry's own part of it. */
  undelete(context: CallerContext, at: EntryAddress, data: Data, alone = false): Promise<EntryDto> {
    return this.locking(context, at.type, async (type, locked) => {
      const { entry, deletionId } = await this.lockBinned(context, type, at, 'update');
      // No other route reaches a translation in the bin, so `data` takes names like `title@fr`.
      const given = await readChanges(context, storedType(type), entry, data);
      const first: Group = { type, ids: [at.id] };
      const groups = alone ? [first] : await this.deletedWith(locked, first, deletionId, given);
      await this.access.assertMayUndelete(context, groups);
      const restored = await this.undeleter.undelete(context, locked, groups, given);
      return shownToWriter(context, type, given, restored);
    });
  }

  erase(context: CallerContext, at: EntryAddress): Promise<void> {
    return this.locking(context, at.type, async (type, locked) => {
      await this.lockBinned(context, type, at, 'delete');
      await this.eraseGroup(context, locked, { type, ids: [at.id] });
    });
  }

  empty(context: CallerContext, typeName: string): Promise<void> {
    return this.locking(context, typeName, async (type, locked) => {
      for (let ids; (ids = await this.deletions.firstInBin(type)).length > 0;) {
        await this.eraseGroup(context, locked, { type, ids });
      }
    });
  }

  /** Runs `work` in a transaction that has locked every type which one delete could have reached. */
  private async locking<T>(
    context: CallerContext,
    typeName: string,
    work: (type: ContentType, locked: LockedTypes) => Promise<T>,
  ): Promise<T> {
    await this.catalog.get(context, typeName);
    const run = async (): Promise<T> => {
      const locked = new LockedTypes(this.types, context.tenantId);
      const all = await this.types.list(context.tenantId);
      await locked.lockReachOf(typesRequiredBy(typeName, all), all);
      return work(await this.catalog.hold(context, typeName), locked);
    };
    return this.database.transaction(run, { slow: true });
  }

  private async lockBinned(
    context: CallerContext,
    type: ContentType,
    at: EntryAddress,
    action: Action,
  ): Promise<LockedRow> {
    assertMay(context, type.name, action);
    const row = orNotFound(await this.entries.lockInAnyState(type, at.id));
    assertMayOn(
      context,
      type,
      row.isDeleted ? { ...row.entry, status: 'deleted' } : row.entry,
      action,
    );
    assertVersion(at.expected, row.entry.version, 'entry');
    if (!row.isDeleted) throw new ConflictException('the entry is not deleted');
    return row;
  }

  /**
   * The entry, and all of the same delete that required links tie to it, in either direction.
   * Without a `deletionId` the delete is unknown, and only a circle of required links stays together.
   */
  private async deletedWith(
    locked: LockedTypes,
    first: Group,
    deletionId: string | null,
    given: EntryInput,
  ): Promise<Group[]> {
    const groups = [first];
    const seen = new Set(first.ids);
    let isCircle = false;
    for (const group of groups) {
      const linked = await locked.resolve(() =>
        this.deletions.binnedTargets(group.ids, deletionId),
      );
      const targets = linked.filter(({ field: name }) => {
        const field = findRelation(group.type, name);
        return field?.required && !(group === first && given.links.has(field));
      });
      isCircle ||=
        group !== first && targets.some(({ ids }) => ids.some((id) => id === first.ids[0]));
      const sources = deletionId
        ? await locked.resolve(() => this.deletions.binnedSources(group.ids, deletionId))
        : [];
      groups.push(...takeNew([...targets, ...sources.filter(isRequired)], seen));
    }
    return deletionId || isCircle ? groups : [first];
  }

  /** Entries of a type with no bin of its own were kept only for the sake of those they require. */
  private async eraseGroup(
    context: CallerContext,
    locked: LockedTypes,
    first: Group,
  ): Promise<void> {
    const groups = [first];
    const seen = new Set(first.ids);
    for (const group of groups) {
      assertMay(context, group.type.name, 'delete');
      const sources = await locked.resolve(() => this.deletions.binnedSources(group.ids));
      const kept = sources.filter((some) => isRequired(some) && !some.type.with_soft_delete);
      groups.push(...takeNew(kept, seen));
      await this.announcer.announceStored('entry.erase', context, group);
      await this.deletions.erase(group.ids);
    }
  }
}
