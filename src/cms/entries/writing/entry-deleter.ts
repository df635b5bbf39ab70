import { Injectable } from '@nestjs/common';
import { Catalog, assertMayUse } from '../../content-types/catalog/catalog.js';
import { ContentTypeRepository } from '../../content-types/catalog/content-type.repository.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Database } from '../../platform/database/database.js';
import { WriteEvents } from '../../platform/events/write-events.js';
import { orNotFound } from '../entry.model.js';
import { findRelation } from '../input/query.js';
import { inBatches } from '../storage/batches.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { LinkRepository } from '../storage/link.repository.js';
import { ValueIndex } from '../storage/value-index.js';

/** Locked entries of one type. */
interface Group {
  type: ContentType;
  ids: string[];
}

@Injectable()
export class EntryDeleter {
  constructor(
    private readonly database: Database,
    private readonly catalog: Catalog,
    private readonly types: ContentTypeRepository,
    private readonly entries: EntryRepository,
    private readonly values: ValueIndex,
    private readonly links: LinkRepository,
    private readonly events: WriteEvents,
  ) {}

  /** Deletes an entry and all that require it, and clears every other link to them. */
  delete(context: CallerContext, typeName: string, id: string): Promise<void> {
    return this.database.transaction(async () => {
      const type = await this.catalog.hold(context, typeName);
      orNotFound(await this.entries.lockForDelete(type, id));

      const doomed = new Set([id]);
      const queue: Group[] = [{ type, ids: [id] }];
      for (const group of queue) {
        queue.push(...(await this.detach(context, group, doomed)));
        if (group.type.with_soft_delete) await this.values.removeEntries(group.ids);
        await this.entries.delete(group.type, group.ids);
        await this.events.emit({ action: 'entry.delete', actor: context, ...group });
      }
    });
  }

  /** Removes the links to a group. Gives the entries that can't do without, and adds them to `doomed`. */
  private async detach(
    context: CallerContext,
    group: Group,
    doomed: Set<string>,
  ): Promise<Group[]> {
    const fields = await this.links.fieldsPointingTo(group.ids);
    const dependants: Group[] = [];
    for (const { typeName, field } of fields) {
      const type = await this.types.hold(context.tenantId, typeName);
      if (!type) continue;
      const sources = await this.links.lockSources(type, field, group.ids);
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
    }
    if (fields.length > 0) await this.links.removeTo(group.ids);
    return dependants;
  }
}
