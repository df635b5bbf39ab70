import { Injectable } from '@nestjs/common';
import type { TypeOf } from '../../content-types/catalog/catalog.js';
import { isBelongsTo, isMedia, isRelation } from '../../content-types/content-type.model.js';
import type { ContentType, Field } from '../../content-types/content-type.model.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Yielder } from '../../platform/yielder.js';
import type { EntryDto } from '../entries.dto.js';
import { visibleEntries } from '../entry-access.js';
import type { Entry, Links } from '../entry.model.js';
import type { Selection } from '../input/selection.js';
import type { JsonText } from '../json/json-text.js';
import { MediaFields } from '../media/media-fields.js';
import { inGroupsOf, type Reserve } from '../storage/batches.js';
import { LinkRepository, entriesPerQuery } from '../storage/link.repository.js';
import { RelatedEntries, RelatedSize, type LinkScope } from '../storage/related-entries.js';
import { toEntryDto, toPopulated, viewFor } from './entry-view.js';

/** Where one attempt at a read gets its definitions, and reserves its memory. */
interface Sources {
  typeOf: TypeOf;
  reserve: Reserve;
}

/** Turns entries into DTOs. Its queries are for batches, never for single rows. */
@Injectable()
export class EntryPresenter {
  constructor(
    private readonly links: LinkRepository,
    private readonly related: RelatedEntries,
    private readonly media: MediaFields,
  ) {}

  /** The entries as the caller may see them. With `members`, their data has only those. */
  async present(
    context: CallerContext,
    type: ContentType,
    entries: Entry[],
    members?: Selection['members'],
  ): Promise<EntryDto[]> {
    const view = viewFor(context, type, members);
    const fields = type.fields.filter(isBelongsTo);
    const dtos: EntryDto[] = [];
    const yielder = new Yielder();
    for (const group of inGroupsOf(entriesPerQuery(fields), entries)) {
      const linksOf = await this.links.of(
        group.map(({ id }) => id),
        fields,
      );
      for (const entry of group) {
        dtos.push(view(toEntryDto(type, entry, linksOf(entry.id))));
        // Even an await of nothing costs as much as a small entry does.
        const pause = yielder.yieldIfDue();
        if (pause) await pause;
      }
    }
    return dtos;
  }

  /** The same, with the selection's relations and files populated. */
  async read(
    context: CallerContext,
    type: ContentType,
    entries: Entry[],
    { populate, members }: Selection,
    sources: Sources,
  ): Promise<EntryDto[]> {
    const dtos = await this.present(context, type, entries, members);
    await this.populate(context, dtos, populate, sources);
    return dtos;
  }

  /**
   * Puts into each response's data the entries that these fields point to, if the caller may see them.
   * For a single response, `draft` has links that take the place of the stored ones.
   */
  async populate(
    context: CallerContext,
    dtos: EntryDto[],
    fields: Field[],
    { typeOf, reserve }: Sources,
    draft?: Links,
  ): Promise<void> {
    const entryIds = dtos.map(({ id }) => id);
    const size = new RelatedSize('populate', reserve);
    if (fields.some(isMedia)) await this.media.populate(context, dtos, fields, reserve);
    for (const field of fields.filter(isRelation)) {
      const targetType = await typeOf(field.relation_to);
      if (entryIds.length === 0) continue;
      const ids = draft?.get(field);
      const drafted = ids && { typeId: targetType.id, ids };
      const scope = { entryIds, field, visible: visibleEntries(context, targetType), drafted };
      const targetsOf = await this.targetsByEntry(context, targetType, scope, size);
      for (const dto of dtos) {
        const targets = targetsOf.get(dto.id) ?? [];
        dto.data = dto.data.plus(field.name, isBelongsTo(field) ? targets[0] : targets);
      }
    }
  }

  private async targetsByEntry(
    context: CallerContext,
    type: ContentType,
    scope: LinkScope,
    size: RelatedSize,
  ): Promise<Map<string, JsonText[]>> {
    const byEntry = new Map(scope.entryIds.map((id): [string, JsonText[]] => [id, []]));
    const targets = new Map<string, JsonText>();
    const yielder = new Yielder();
    for await (const links of this.related.links(scope)) {
      size.add(type, links);
      const unread = links.filter(({ target_id }) => !targets.has(target_id));
      const entries = await this.related.targets(unread, scope.visible);
      for (const dto of await this.present(context, type, entries)) {
        targets.set(dto.id, toPopulated(dto));
        await yielder.yieldIfDue();
      }
      for (const link of links) {
        const target = targets.get(link.target_id);
        if (target) byEntry.get(link.entry_id)?.push(target);
      }
      await yielder.yieldIfDue();
    }
    return byEntry;
  }
}
