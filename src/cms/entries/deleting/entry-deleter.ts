import { ConflictException, Injectable } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import { ContentTypeRepository } from '../../content-types/catalog/content-type.repository.js';
import { hasNestedRelations, type ContentType } from '../../content-types/content-type.model.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { assertMay, rightsOf } from '../../platform/context/rights.js';
import { Database } from '../../platform/database/database.js';
import { newId } from '../../platform/database/tables.js';
import { assertVersion } from '../../platform/http/versions.js';
import { Yielder } from '../../platform/yielder.js';
import { DraftRepository } from '../drafts/draft.repository.js';
import { assertMayOn, editedEntries } from '../entry-access.js';
import { orNotFound, type EntryAddress } from '../entry.model.js';
import { TranslationDeleter } from '../locales/translation-deleter.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { ValueIndex } from '../storage/value-index.js';
import { EntryAnnouncer } from '../writing/entry-announcer.js';
import { DeletionAccess } from './deletion-access.js';
import {
  LockedTypes,
  countByType,
  planDeletion,
  withTypes,
  withoutTargets,
} from './deletion-plan.js';
import type { DeletionPlan } from './deletion-plan.js';
import type { DependentDto } from './deletion.dto.js';
import { DeletionRepository, type Linked } from './deletion.repository.js';

class HasIncomingLinks extends Error {}

/** Even one entry may have any number of revisions. */
const SLOW = { slow: true };

@Injectable()
export class EntryDeleter {
  constructor(
    private readonly database: Database,
    private readonly catalog: Catalog,
    private readonly types: ContentTypeRepository,
    private readonly entries: EntryRepository,
    private readonly deletions: DeletionRepository,
    private readonly drafts: DraftRepository,
    private readonly values: ValueIndex,
    private readonly access: DeletionAccess,
    private readonly announcer: EntryAnnouncer,
    private readonly translations: TranslationDeleter,
  ) {}

  /** Deletes an entry and all that require it, and clears every other link to them. */
  async delete(context: CallerContext, at: EntryAddress): Promise<void> {
    if (at.locale !== undefined) return this.translations.delete(context, at);
    try {
      await this.database.transaction(() => this.deleteUnlinked(context, at), SLOW);
    } catch (error) {
      // The rollback has released the entry's lock, so the cascade can take its locks in order.
      if (!(error instanceof HasIncomingLinks)) throw error;
      await this.database.transaction(() => this.cascade(context, at), SLOW);
    }
  }

  /** For a transaction that has locked all the types in reach. */
  async deleteHeld(
    context: CallerContext,
    locked: LockedTypes,
    type: ContentType,
    at: EntryAddress,
  ): Promise<void> {
    if (at.locale !== undefined) return this.translations.deleteHeld(context, type, at);
    await this.lockEntry(context, type, at);
    const plan = await planDeletion(type, at.id, (ids) =>
      locked.resolve(() => this.sourcesOf(ids, locked.haveNestedRelations)),
    );
    await this.access.assertMayDelete(context, plan);
    if (plan.restricted.length > 0) throw restrictedBy(context, plan.restricted);
    await this.carryOut(context, plan);
    for (const { ids, toBin } of plan.deleted) {
      if (toBin) await this.deletions.suspendLinks('target_id', ids);
    }
  }

  /** Counts what a delete would do, by the plan that the delete itself follows. */
  async dependents(context: CallerContext, typeName: string, id: string): Promise<DependentDto[]> {
    const type = await this.catalog.get(context, typeName);
    orNotFound(await this.entries.find(type, id, editedEntries(context, type)));
    const all = await this.types.list(context.tenantId);
    const byName = new Map(all.map((each) => [each.name, each]));
    return this.database.scan(async () => {
      const plan = await planDeletion(type, id, async (ids) =>
        withTypes(await this.sourcesOf(ids, all.some(hasNestedRelations)), byName),
      );
      const deleted = countByType(plan.deleted.slice(1));
      const unlinked = countByType(plan.unlinked);
      const restricted = countByType(plan.restricted);
      const drafts = await this.drafts.countLinkingTo(all, plan.deletedIds);
      return all
        .filter(({ name }) => seesAllOf(context, name))
        .map(({ id: typeId, name }) => ({
          schema_name: name,
          deleted: deleted.get(name) ?? 0,
          unlinked: unlinked.get(name) ?? 0,
          restricted: restricted.get(name) ?? 0,
          drafts: drafts.get(typeId) ?? 0,
        }))
        .filter((row) => row.deleted + row.unlinked + row.restricted + row.drafts > 0);
    });
  }

  private async sourcesOf(ids: string[], mayBeNested: boolean): Promise<Linked[]> {
    const linked = await this.deletions.liveSources(ids);
    return mayBeNested ? [...linked, ...(await this.deletions.nestedSources(ids))] : linked;
  }

  /** Most deletes reach no other entry, and need not lock out the type's writers. */
  private async deleteUnlinked(context: CallerContext, at: EntryAddress): Promise<void> {
    const type = await this.catalog.hold(context, at.type);
    await this.lockEntry(context, type, at);
    if (await this.deletions.anyPointTo(at.id)) throw new HasIncomingLinks();
    const plan = await planDeletion(type, at.id, () => Promise.resolve([]));
    await this.access.assertMayDelete(context, plan);
    await this.carryOut(context, plan);
  }

  private async cascade(context: CallerContext, at: EntryAddress): Promise<void> {
    const locked = new LockedTypes(this.types, context.tenantId);
    await locked.lockReachOf([at.type], await this.types.list(context.tenantId));
    await this.deleteHeld(context, locked, await this.catalog.hold(context, at.type), at);
  }

  private async lockEntry(
    context: CallerContext,
    type: ContentType,
    { id, expected }: EntryAddress,
  ): Promise<void> {
    assertMay(context, type.name, 'delete');
    const entry = orNotFound(await this.entries.lockForDelete(type, id));
    assertMayOn(context, type, entry, 'delete');
    assertVersion(expected, entry.version, 'entry');
  }

  /** Events come first, while subscribers can still read the rows and their links. */
  private async carryOut(actor: CallerContext, plan: DeletionPlan): Promise<void> {
    // Subscribers may only defer their writes, and then nothing else in this loop yields.
    const yielder = new Yielder();
    for (const group of plan.deleted) {
      await this.announcer.announceStored('entry.delete', actor, group, (links) => [links]);
      await yielder.yieldIfDue();
    }
    for (const group of plan.unlinked) {
      await this.announcer.announceStored('entry.unlink', actor, group, (links) => [
        links,
        withoutTargets(links, plan.deletedIds),
      ]);
      await this.entries.touch(group.ids);
    }
    const deletionId = newId();
    for (const { ids, toBin } of plan.deleted) {
      if (toBin) {
        await this.values.removeEntries(ids);
        await this.deletions.moveToBin(ids, deletionId);
      } else {
        await this.deletions.erase(ids);
      }
    }
  }
}

/** Only then may the caller be told how many of a type's entries a delete would reach. */
const seesAllOf = (context: CallerContext, name: string): boolean =>
  rightsOf(context, name, 'others').isEditor;

/** The 409 of `on_delete: restrict`, and of a relation inside a component. */
function restrictedBy(
  context: CallerContext,
  restricted: DeletionPlan['restricted'],
): ConflictException {
  const holders = [...countByType(restricted)].map(([name, count]) =>
    seesAllOf(context, name)
      ? `${count} ${count === 1 ? 'entry' : 'entries'} of ${name}`
      : 'entries of another content type',
  );
  const list = [...new Set(holders)].join(' and ');
  return new ConflictException(
    restricted.some(({ isNested }) => isNested)
      ? `the entry can't be deleted while it is used by ${list}: remove it from their components first`
      : `the entry can't be deleted while it is required by ${list} (on_delete is restrict)`,
  );
}
