import { Injectable } from '@nestjs/common';
import { Catalog, assertMayUse } from '../../content-types/catalog/catalog.js';
import { ContentTypeRepository } from '../../content-types/catalog/content-type.repository.js';
import { isRelation, type ContentType } from '../../content-types/content-type.model.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Database } from '../../platform/database/database.js';
import { WriteEvents } from '../../platform/events/write-events.js';
import { orNotFound } from '../entry.model.js';
import { findRelation } from '../input/query.js';
import { inBatches } from '../storage/batches.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { IncomingLinks, type Sources } from '../storage/incoming-links.js';
import { ValueIndex } from '../storage/value-index.js';

/** Entries of one type that nobody else can write. */
interface Group {
  type: ContentType;
  ids: string[];
}

interface Cascade {
  context: CallerContext;
  /** The types that it holds alone, by name. */
  locked: Map<string, ContentType | undefined>;
  doomed: Set<string>;
}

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
    private readonly events: WriteEvents,
  ) {}

  /** Deletes an entry and all that require it, and clears every other link to them. */
  async delete(context: CallerContext, typeName: string, id: string): Promise<void> {
    try {
      await this.database.transaction(() => this.deleteAlone(context, typeName, id), SLOW);
    } catch (error) {
      // The rollback has let go of its locks, so the cascade can take its own in order.
      if (!(error instanceof IsPointedTo)) throw error;
      await this.database.transaction(() => this.cascade(context, typeName, id), SLOW);
    }
  }

  private async deleteAlone(context: CallerContext, typeName: string, id: string): Promise<void> {
    const type = await this.catalog.hold(context, typeName);
    orNotFound(await this.entries.lockForDelete(type, id));
    if (await this.links.anyPointTo(id)) throw new IsPointedTo();
    await this.remove(context, { type, ids: [id] });
  }

  /**
   * A cascade and a writer would lock the same rows in opposite orders. So before it locks any row,
   * it waits for the writers of every type that it can reach, and keeps out new ones.
   */
  private async cascade(context: CallerContext, typeName: string, id: string): Promise<void> {
    const cascade: Cascade = { context, locked: new Map(), doomed: new Set([id]) };
    await this.lock(cascade, typesInReach(typeName, await this.types.list(context.tenantId)));
    const type = await this.catalog.hold(context, typeName);
    orNotFound(await this.entries.lockForDelete(type, id));

    const queue: Group[] = [{ type, ids: [id] }];
    for (const group of queue) {
      for (const sources of await this.lockSources(cascade, group)) {
        queue.push(...(await this.detach(cascade, sources)));
      }
      await this.links.removeTo(group.ids);
      await this.remove(context, group);
    }
  }

  private async lock({ context, locked }: Cascade, names: Iterable<string>): Promise<void> {
    for (const name of [...new Set(names)].sort()) {
      await this.types.lockOutWriters(context.tenantId, name);
      locked.set(name, await this.types.find(context.tenantId, name));
    }
  }

  /** A field that was removed keeps its links, so they can lead to a type that isn't locked yet. */
  private async lockSources(cascade: Cascade, group: Group): Promise<Sources[]> {
    for (;;) {
      const sources = await this.links.sourcesOf(group.ids);
      const unlocked = sources
        .map(({ typeName }) => typeName)
        .filter((name) => !cascade.locked.has(name));
      if (unlocked.length === 0) return sources;
      await this.lock(cascade, unlocked);
    }
  }

  /** Notes that these lose a link, or gives them as the next to go if they can't do without it. */
  private async detach(
    { context, locked, doomed }: Cascade,
    { typeName, field, ids: sources }: Sources,
  ): Promise<Group[]> {
    const type = locked.get(typeName);
    if (!type) return [];
    const dependants: Group[] = [];
    for (const ids of inBatches(sources.filter((source) => !doomed.has(source)))) {
      if (findRelation(type, field)?.required) {
        assertMayUse(context, typeName);
        for (const id of ids) doomed.add(id);
        dependants.push({ type, ids });
      } else {
        await this.entries.touch(ids);
        await this.events.emit({ action: 'entry.unlink', actor: context, ids, type, field });
      }
    }
    return dependants;
  }

  private async remove(context: CallerContext, group: Group): Promise<void> {
    if (group.type.with_soft_delete) await this.values.removeEntries(group.ids);
    await this.entries.delete(group.type, group.ids);
    await this.events.emit({ action: 'entry.delete', actor: context, ...group });
  }
}

/** The types whose entries can be deleted, or lose a link, when one of this type goes. */
function typesInReach(typeName: string, all: ContentType[]): Set<string> {
  const deleted = new Set([typeName]);
  const reached = new Set(deleted);
  for (const target of deleted) {
    for (const { name, fields } of all) {
      const pointing = fields.filter(isRelation).filter((field) => field.relation_to === target);
      if (pointing.length > 0) reached.add(name);
      if (pointing.some(({ required }) => required)) deleted.add(name);
    }
  }
  return reached;
}
