import { Injectable } from '@nestjs/common';
import { isRelation } from '../../content-types/content-type.model.js';
import type { EntryChange } from '../entry.events.js';
import type { Links } from '../entry.model.js';
import { toEntryDto } from '../reading/entry-view.js';
import { inGroupsOf } from '../storage/batches.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { LinkRepository, entriesPerQuery } from '../storage/link.repository.js';
import type { Group } from './deletion-plan.js';

/** Reads what a delete is about to change, for the subscribers that ask. */
@Injectable()
export class DeletionChanges {
  constructor(
    private readonly entries: EntryRepository,
    private readonly links: LinkRepository,
  ) {}

  ofDeleted(group: Group): AsyncIterable<EntryChange[]> {
    return this.read(group, (links) => [links, undefined]);
  }

  ofUnlinked(group: Group, deleted: ReadonlySet<string>): AsyncIterable<EntryChange[]> {
    return this.read(group, (links) => [links, without(links, deleted)]);
  }

  ofRelinked(group: Group, restored: ReadonlySet<string>): AsyncIterable<EntryChange[]> {
    return this.read(group, (links) => [without(links, restored), links]);
  }

  private async *read(
    { type, ids }: Group,
    beforeAndAfter: (stored: Links) => [Links, Links | undefined],
  ): AsyncGenerator<EntryChange[]> {
    const fields = type.fields.filter(isRelation);
    for (const some of inGroupsOf(entriesPerQuery(fields), ids)) {
      const linksOf = await this.links.of(some, fields);
      for await (const entries of this.entries.inBatches(some)) {
        yield entries.map((entry) => {
          const [before, after] = beforeAndAfter(linksOf(entry.id));
          const data = after ? toEntryDto(type, entry, after).data : null;
          const oldData = toEntryDto(type, entry, before).data;
          return { id: entry.id, data, oldData, links: after, oldLinks: before };
        });
      }
    }
  }
}

const without = (links: Links, targets: ReadonlySet<string>): Links =>
  new Map([...links].map(([field, ids]) => [field, ids.filter((id) => !targets.has(id))]));
