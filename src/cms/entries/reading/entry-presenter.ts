import { Injectable } from '@nestjs/common';
import type { TypeOf } from '../../content-types/catalog/catalog.js';
import { isBelongsTo, isMedia, isRelation } from '../../content-types/content-type.model.js';
import type { ContentType, Field } from '../../content-types/content-type.model.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Yielder } from '../../platform/yielder.js';
import type { EntryDto } from '../entries.dto.js';
import { visibleStates, type Entry, type Links } from '../entry.model.js';
import type { Selection } from '../input/selection.js';
import type { JsonText } from '../json/json-text.js';
import { MediaFields } from '../media/media-fields.js';
import { LinkRepository, entriesPerQuery } from '../storage/link.repository.js';
import { inGroupsOf } from '../storage/batches.js';
import type { Reserve } from '../storage/page-size.js';
import { RelatedEntries, type Reach } from '../storage/related-entries.js';
import { toEntryDto, toPopulated } from './entry-view.js';
import { RelatedSize } from './related-size.js';
import { viewFor, type View } from './visibility.js';

/** What one attempt at a read draws its definitions and its memory from. */
interface Sources {
  typeOf: TypeOf;
  reserve: Reserve;
}

/** Makes answers of entries. Its queries are for batches, never for single rows. */
@Injectable()
export class EntryPresenter {
  constructor(
    private readonly links: LinkRepository,
    private readonly related: RelatedEntries,
    private readonly media: MediaFields,
  ) {}

  /** With no `view`, the entries as an editor sees them. */
  async present(
    type: ContentType,
    entries: Entry[],
    view: View = (whole) => whole,
  ): Promise<EntryDto[]> {
    const fields = type.fields.filter(isBelongsTo);
    const answers: EntryDto[] = [];
    const yielder = new Yielder();
    for (const group of inGroupsOf(entriesPerQuery(fields), entries)) {
      const linksOf = await this.links.of(
        group.map(({ id }) => id),
        fields,
      );
      for (const entry of group) {
        answers.push(view(toEntryDto(type, entry, linksOf(entry.id))));
        // Even an await of nothing costs as much as a small entry does.
        const pause = yielder.yieldIfDue();
        if (pause) await pause;
      }
    }
    return answers;
  }

  async presentOne(type: ContentType, entry: Entry): Promise<EntryDto> {
    const linksOf = await this.links.of([entry.id], type.fields.filter(isBelongsTo));
    return toEntryDto(type, entry, linksOf(entry.id));
  }

  /** The entries as the caller may see them, with the selection's members. */
  async read(
    context: CallerContext,
    type: ContentType,
    entries: Entry[],
    { populate, members }: Selection,
    sources: Sources,
  ): Promise<EntryDto[]> {
    const answers = await this.present(type, entries, viewFor(context, type, members));
    await this.populate(context, answers, populate, sources);
    return answers;
  }

  /** The entries as the caller may see them. */
  presentTo(context: CallerContext, type: ContentType, entries: Entry[]): Promise<EntryDto[]> {
    return this.present(type, entries, viewFor(context, type));
  }

  /**
   * Puts into each answer's data the entries that these fields point to, if the caller may see them.
   * For a single answer, `draft` has links that take the place of the stored ones.
   */
  async populate(
    context: CallerContext,
    answers: EntryDto[],
    fields: Field[],
    { typeOf, reserve }: Sources,
    draft?: Links,
  ): Promise<void> {
    const entryIds = answers.map(({ id }) => id);
    const size = new RelatedSize('populate', reserve);
    if (fields.some(isMedia)) await this.media.populate(context, answers, fields, reserve);
    for (const field of fields.filter(isRelation)) {
      const targetType = await typeOf(field.relation_to);
      if (entryIds.length === 0) continue;
      const ids = draft?.get(field);
      const drafted = ids && { typeId: targetType.id, ids };
      const reach = { entryIds, field, states: visibleStates(context), drafted };
      const targetsOf = await this.targetsByEntry(context, targetType, reach, size);
      for (const answer of answers) {
        const targets = targetsOf.get(answer.id) ?? [];
        answer.data = answer.data.plus(field.name, isBelongsTo(field) ? targets[0] : targets);
      }
    }
  }

  private async targetsByEntry(
    context: CallerContext,
    type: ContentType,
    reach: Reach,
    size: RelatedSize,
  ): Promise<Map<string, JsonText[]>> {
    const byEntry = new Map(reach.entryIds.map((id): [string, JsonText[]] => [id, []]));
    const targets = new Map<string, JsonText>();
    const yielder = new Yielder();
    for await (const links of this.related.links(reach)) {
      size.add(type, links);
      const unread = links.filter(({ target_id }) => !targets.has(target_id));
      const entries = await this.related.targets(unread, reach.states);
      for (const answer of await this.presentTo(context, type, entries)) {
        targets.set(answer.id, toPopulated(answer));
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
