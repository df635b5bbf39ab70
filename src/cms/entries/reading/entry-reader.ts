import { Injectable, NotFoundException } from '@nestjs/common';
import {
  findField,
  isValueField,
  type ContentType,
  type RelationField,
} from '../../content-types/content-type.model.js';
import { MAX_LINKS } from '../../fields/types/relation.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import type { PageQueryDto } from '../../platform/paging/page.dto.js';
import { pageWindow, type PageWindow } from '../../platform/paging/paging.js';
import type { CursorPageDto, CursorQueryDto, EntryDto, RelatedEntriesDto } from '../entries.dto.js';
import { orNotFound, type Entry, type HeldEntry } from '../entry.model.js';
import { cursorAt } from '../input/order.js';
import type { QueryParameters } from '../input/parameters.js';
import { readListQuery, wantsTotal } from '../input/query.js';
import { readSelection, type Selection } from '../input/selection.js';
import { withUnpublished } from '../locales/read-locale.js';
import { EntrySearch } from '../search/entry-search.js';
import { NEWEST_FIRST, type Criteria, type LinkField } from '../search/query.model.js';
import { RelatedEntries } from '../search/related-entries.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { EntryPresenter } from './entry-presenter.js';
import { isEditor, maySee } from './entry-view.js';
import { Populator } from './populator.js';
import { PopulatedSize } from './read-budget.js';
import { Reads, type Reading } from './reading.js';

const PAGE_SIZES = { usual: 25, most: 200 };

export const relationNotFound = (): Error => new NotFoundException('relation field not found');

export interface CountedPage extends CursorPageDto {
  /** The entries on all pages, if `count` asks for that. */
  total?: number;
}

@Injectable()
export class EntryReader {
  constructor(
    private readonly reads: Reads,
    private readonly entries: EntryRepository,
    private readonly search: EntrySearch,
    private readonly related: RelatedEntries,
    private readonly presenter: EntryPresenter,
    private readonly populator: Populator,
  ) {}

  get(
    context: CallerContext,
    typeName: string,
    id: string,
    parameters: QueryParameters = {},
  ): Promise<EntryDto> {
    return this.reads.run(context, parameters, async (reading) => {
      const usual = await reading.typeOf(typeName);
      const entry = await this.find(reading, usual, id);
      const type = usual.view && isEditor(context, usual, entry) ? withUnpublished(usual) : usual;
      reading.reserve(entry.data.length);
      const [dto] = await this.toDtos(reading, type, [entry], await readSelection(reading, type));
      return dto as EntryDto;
    });
  }

  /** A page, from an offset or from a cursor. */
  page(
    context: CallerContext,
    typeName: string,
    query: CursorQueryDto,
    parameters: QueryParameters,
  ): Promise<CountedPage> {
    return this.reads.run(context, parameters, async (reading) => {
      const type = await reading.listedType(typeName);
      const { criteria, order, after } = await readListQuery(reading, type, query.cursor);
      const selection = await readSelection(reading, type);
      const isCounted = wantsTotal(parameters);
      const slice = { after, ...pageWindow(query, PAGE_SIZES) };
      const { entries, continuesAfter } = await this.search.page(
        criteria,
        order,
        slice,
        reading.reserve,
      );
      return {
        data: await this.toDtos(reading, type, entries, selection),
        next_cursor: continuesAfter ? cursorAt(order, continuesAfter) : null,
        ...(isCounted && { total: await this.search.count(criteria) }),
      };
    });
  }

  /** It has no data, so it ignores any `populate` or `fields` that comes with a list's query. */
  count(context: CallerContext, typeName: string, parameters: QueryParameters): Promise<number> {
    return this.reads.run(context, parameters, async (reading) => {
      const { criteria } = await readListQuery(reading, await reading.listedType(typeName));
      return this.search.count(criteria);
    });
  }

  /** Throws the 404 unless the caller may read the entry. */
  async find(reading: Reading, type: ContentType, id: string): Promise<Entry> {
    const scope = reading.rootScopeOf(type);
    const [entry] =
      scope.conditions.length === 0
        ? [await this.entries.find(type, id, scope)]
        : await this.related.targets([{ id, bytes: 0 }], scope);
    return orNotFound(entry);
  }

  /** A page of the entries at the far end of one entry's relation. */
  async linked(
    reading: Reading,
    type: ContentType,
    entry: Entry,
    name: string,
    query: PageQueryDto,
  ): Promise<RelatedEntriesDto> {
    const named = findField(type, name);
    if (named?.name !== name || isValueField(named) || !maySee(reading.context, type, named)) {
      throw relationNotFound();
    }
    const target = await reading.targetsOf(named);
    const field = reading.linkFieldOf(named, target.type);
    if (!field) throw relationNotFound();
    const window = pageWindow(query, { usual: MAX_LINKS, most: MAX_LINKS });
    const { entries, total } = await (field.relation_type === 'has_many'
      ? this.linking(reading, entry, field.viaField, target, window)
      : this.linkedFrom(reading, { type, entry }, field, target, window));
    return { data: await this.toDtos(reading, target.type, entries, { populate: [] }), total };
  }

  /** Any number of entries may point to one, so they are paged as a list is. */
  private async linking(
    { reserve }: Reading,
    { id }: Entry,
    field: RelationField,
    target: Criteria,
    window: PageWindow,
  ): Promise<{ entries: Entry[]; total: number }> {
    target.conditions.push({ kind: 'links', field, ids: [id] });
    const { entries } = await this.search.page(target, NEWEST_FIRST, window, reserve);
    return { entries, total: await this.search.count(target) };
  }

  private async linkedFrom(
    reading: Reading,
    { type, entry }: HeldEntry,
    field: LinkField,
    target: Criteria,
    { offset, limit }: PageWindow,
  ): Promise<{ entries: Entry[]; total: number }> {
    const preview = await this.presenter.previewed(reading, type, entry);
    const drafted = 'via' in field ? undefined : preview?.links.get(field);
    const links = await (drafted
      ? this.related.sizes(drafted, target)
      : this.related.links([entry.id], new Map([[field, target]])));
    const page = links.slice(offset, offset + limit);
    const bytes = page.reduce((sum, link) => sum + link.bytes, 0);
    new PopulatedSize('limit', reading.reserve).addEntries(target.type, page.length, bytes);
    return { entries: await this.related.targets(page, target), total: links.length };
  }

  private async toDtos(
    reading: Reading,
    type: ContentType,
    entries: Entry[],
    selection: Selection,
  ): Promise<EntryDto[]> {
    const shown = await this.presenter.present(reading, type, entries, selection.members);
    await this.populator.populate(reading, shown, selection);
    return shown.map(({ dto }) => dto);
  }
}
