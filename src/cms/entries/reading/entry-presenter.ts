import { Injectable } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import { isBelongsTo } from '../../content-types/content-type.model.js';
import type { ContentType, RelationField } from '../../content-types/content-type.model.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import type { EntryDto } from '../entries.dto.js';
import { visibleStates, type Entry } from '../entry.model.js';
import { LinkRepository, type EntryIds } from '../storage/link.repository.js';
import { RelatedEntries, type Reach, type SizedLink } from '../storage/related-entries.js';
import { toEntryDto, toPopulated } from './entry-view.js';
import { RelatedSize } from './related-size.js';

/** Makes answers of entries, in a number of queries that doesn't depend on how many there are. */
@Injectable()
export class EntryPresenter {
  constructor(
    private readonly catalog: Catalog,
    private readonly links: LinkRepository,
    private readonly related: RelatedEntries,
  ) {}

  async present(
    type: ContentType,
    entries: Entry[],
    ids: EntryIds = entries.map(({ id }) => id),
  ): Promise<EntryDto[]> {
    const linksOf = await this.links.of(ids, type.fields.filter(isBelongsTo));
    return entries.map((entry) => toEntryDto(type, entry, linksOf(entry.id)));
  }

  async presentOne(type: ContentType, entry: Entry): Promise<EntryDto> {
    const linksOf = await this.links.of([entry.id], type.fields.filter(isBelongsTo));
    return toEntryDto(type, entry, linksOf(entry.id));
  }

  /** Puts into each answer's data the entries that these fields point to, if the caller may see them. */
  async populate(
    context: CallerContext,
    answers: EntryDto[],
    fields: RelationField[],
  ): Promise<void> {
    const entryIds = answers.map(({ id }) => id);
    const size = new RelatedSize('populate');
    for (const field of fields) {
      const targetType = await this.catalog.get(context, field.relation_to);
      if (entryIds.length === 0) continue;
      const reach = { entryIds, field, states: visibleStates(context) };
      const links = await this.related.links(reach);
      size.add(links);
      const targetsOf = await this.targetsByEntry(targetType, reach, links);
      for (const { id, data } of answers) {
        const targets = targetsOf.get(id) ?? [];
        data[field.name] = isBelongsTo(field) ? (targets[0] ?? null) : targets;
      }
    }
  }

  private async targetsByEntry(
    type: ContentType,
    reach: Reach,
    links: SizedLink[],
  ): Promise<Map<string, object[]>> {
    const entries = await this.related.targets(reach);
    const answers = await this.present(type, entries, this.related.targetIds(reach));
    const targets = new Map(answers.map((answer) => [answer.id, toPopulated(answer)]));
    const byEntry = new Map(reach.entryIds.map((id): [string, object[]] => [id, []]));
    for (const link of links) {
      const target = targets.get(link.target_id);
      if (target) byEntry.get(link.entry_id)?.push(target);
    }
    return byEntry;
  }
}
