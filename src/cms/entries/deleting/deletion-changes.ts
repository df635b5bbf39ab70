import { Injectable } from '@nestjs/common';
import { isBelongsTo } from '../../content-types/content-type.model.js';
import type { EntryChange } from '../entry.events.js';
import type { Entry, Links } from '../entry.model.js';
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
    return this.read(group, () => null);
  }

  ofUnlinked(group: Group, doomed: ReadonlySet<string>): AsyncIterable<EntryChange[]> {
    return this.read(group, (entry, links) => {
      const left: Links = new Map(
        [...links].map(([field, ids]) => [field, ids.filter((id) => !doomed.has(id))]),
      );
      return toEntryDto(group.type, entry, left).data;
    });
  }

  private async *read(
    { type, ids }: Group,
    dataAfter: (entry: Entry, links: Links) => EntryChange['data'],
  ): AsyncGenerator<EntryChange[]> {
    const fields = type.fields.filter(isBelongsTo);
    for (const some of inGroupsOf(entriesPerQuery(fields), ids)) {
      const linksOf = await this.links.of(some, fields);
      for await (const entries of this.entries.inBatches(some)) {
        yield entries.map((entry) => ({
          id: entry.id,
          data: dataAfter(entry, linksOf(entry.id)),
          oldData: toEntryDto(type, entry, linksOf(entry.id)).data,
        }));
      }
    }
  }
}
