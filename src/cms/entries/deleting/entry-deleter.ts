import { Injectable } from '@nestjs/common';
import { Catalog, assertMayUse } from '../../content-types/catalog/catalog.js';
import { ContentTypeRepository } from '../../content-types/catalog/content-type.repository.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Database } from '../../platform/database/database.js';
import { assertVersion } from '../../platform/http/versions.js';
import { Yielder } from '../../platform/yielder.js';
import { orNotFound } from '../entry.model.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { IncomingLinks } from '../storage/incoming-links.js';
import { ValueIndex } from '../storage/value-index.js';
import { EntryAnnouncer } from '../writing/entry-announcer.js';
import type { EntryAddress } from '../writing/entry-locks.js';
import { DeleteRestricted } from './delete-restricted.js';
import { DeletionChanges } from './deletion-changes.js';
import { planDeletion, typesInReach, withTypes } from './deletion-plan.js';
import type { DeletionPlan, TypedSources } from './deletion-plan.js';

/** The types that a cascade holds alone, by name. */
export type LockedTypes = Map<string, ContentType | undefined>;

class IsPointedTo extends Error {}

/** Even one entry may have any number of revisions. */
const SLOW = { slow: true };

@Injectable()
export class EntryDeleter {
  constructor(
    private readonly database: Database,
    private readonly catalog: Catalog,
    private readonly types: ContentTypeRepository,
    private readonly entries: EntryRepository,
    private readonly values: ValueIndex,
    private readonly links: IncomingLinks,
    private readonly changes: DeletionChanges,
    private readonly announcer: EntryAnnouncer,
  ) {}

  /** Deletes an entry and all that require it, and clears every other link to them. */
  async delete(context: CallerContext, at: EntryAddress): Promise<void> {
    try {
      await this.database.transaction(() => this.deleteAlone(context, at), SLOW);
    } catch (error) {
      // The rollback has let go of its locks, so the cascade can take its own in order.
      if (!(error instanceof IsPointedTo)) throw error;
      await this.database.transaction(() => this.cascade(context, at), SLOW);
    }
  }

  private async deleteAlone(context: CallerContext, at: EntryAddress): Promise<void> {
    const type = await this.catalog.hold(context, at.type);
    await this.lockEntry(type, at);
    if (await this.links.anyPointTo(at.id)) throw new IsPointedTo();
    await this.carryOut(context, await planDeletion(type, at.id, () => Promise.resolve([])));
  }

  /**
   * A cascade and a writer would lock the same rows in opposite orders. So before it locks any row,
   * it waits for the writers of every type that it can reach, and keeps out new ones.
   */
  private async cascade(context: CallerContext, at: EntryAddress): Promise<void> {
    const locked: LockedTypes = new Map();
    const reach = typesInReach(at.type, await this.types.list(context.tenantId));
    await this.lock(context, locked, [at.type, ...reach]);
    await this.deleteHeld(context, locked, await this.catalog.hold(context, at.type), at);
  }

  /** For a transaction that holds alone all the types in reach. */
  async deleteHeld(
    context: CallerContext,
    locked: LockedTypes,
    type: ContentType,
    at: EntryAddress,
  ): Promise<void> {
    await this.lockEntry(type, at);
    const plan = await planDeletion(type, at.id, (ids) => this.lockSources(context, locked, ids));
    for (const group of plan.deleted) assertMayUse(context, group.type.name);
    if (plan.restricted.length > 0) throw new DeleteRestricted(context, plan.restricted);
    await this.carryOut(context, plan);
    for (const { ids } of plan.deleted) await this.links.removeTo(ids);
  }

  private async lockEntry(type: ContentType, { id, expected }: EntryAddress): Promise<void> {
    const { version } = orNotFound(await this.entries.lockForDelete(type, id));
    assertVersion(expected, version, 'entry');
  }

  private async lock(
    { tenantId }: CallerContext,
    locked: LockedTypes,
    names: string[],
  ): Promise<void> {
    for (const name of [...new Set(names)].sort()) {
      await this.types.lockOutWriters(tenantId, name);
      locked.set(name, await this.types.find(tenantId, name));
    }
  }

  /** A field that was removed keeps its links, so they can lead to a type that isn't locked yet. */
  private async lockSources(
    context: CallerContext,
    locked: LockedTypes,
    ids: string[],
  ): Promise<TypedSources[]> {
    for (;;) {
      const sources = await this.links.sourcesOf(ids);
      const unlocked = sources.map(({ typeName }) => typeName).filter((name) => !locked.has(name));
      if (unlocked.length === 0) return withTypes(sources, locked);
      await this.lock(context, locked, unlocked);
    }
  }

  /** Subscribers hear of everything first, while the rows and their links can still be read. */
  private async carryOut(actor: CallerContext, plan: DeletionPlan): Promise<void> {
    // Subscribers may only defer their writes, so nothing else in this loop need wait.
    const yielder = new Yielder();
    for (const group of plan.deleted) {
      await this.announcer.announceStored('entry.delete', actor, group, () =>
        this.changes.ofDeleted(group),
      );
      await yielder.yieldIfDue();
    }
    for (const group of plan.unlinked) {
      await this.announcer.announceStored('entry.unlink', actor, group, () =>
        this.changes.ofUnlinked(group, plan.doomed),
      );
      await this.entries.touch(group.ids);
    }
    for (const group of plan.deleted) {
      if (group.type.with_soft_delete) await this.values.removeEntries(group.ids);
      await this.entries.delete(group.type, group.ids);
    }
  }
}
