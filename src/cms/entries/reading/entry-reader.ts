import { Injectable } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { pageWindow } from '../../platform/paging/paging.js';
import type { CursorPageDto, CursorQueryDto, EntryDto, EntryQueryDto } from '../entries.dto.js';
import { orNotFound, visibleStates } from '../entry.model.js';
import { decodeCursor, encodeCursor } from '../input/cursor.js';
import { readCriteria, readPopulate, type QueryParameters } from '../input/query.js';
import { EntrySearch } from '../storage/entry-search.js';
import { EntryRepository } from '../storage/entry.repository.js';
import { EntryPresenter } from './entry-presenter.js';
import { ReadBudget } from './read-budget.js';

const PAGE_SIZES = { usual: 25, most: 200 };

@Injectable()
export class EntryReader {
  constructor(
    private readonly catalog: Catalog,
    private readonly entries: EntryRepository,
    private readonly search: EntrySearch,
    private readonly presenter: EntryPresenter,
    private readonly budget: ReadBudget,
  ) {}

  async get(
    context: CallerContext,
    typeName: string,
    id: string,
    populate?: string,
  ): Promise<EntryDto> {
    const type = await this.catalog.get(context, typeName);
    return this.budget.run(context.tenantId, async (reserve) => {
      const entry = orNotFound(await this.entries.find(type, id, visibleStates(context)));
      reserve(entry.data.length);
      const answer = await this.presenter.presentOne(type, entry);
      await this.presenter.populate(context, [answer], readPopulate(type, populate), reserve);
      return answer;
    });
  }

  /** A page, newest first, from an offset or from a cursor. */
  async page(
    context: CallerContext,
    typeName: string,
    query: EntryQueryDto & Pick<CursorQueryDto, 'cursor'>,
    parameters: QueryParameters,
  ): Promise<CursorPageDto> {
    const type = await this.catalog.get(context, typeName);
    const criteria = readCriteria(type, parameters);
    const populate = readPopulate(type, query.populate);
    const before = query.cursor ? decodeCursor(query.cursor) : undefined;
    const { limit, offset } = pageWindow(query, PAGE_SIZES);

    return this.budget.run(context.tenantId, async (reserve) => {
      const { entries, continuesAfter } = visibleStates(context).includes(criteria.status)
        ? await this.search.page(type, criteria, { limit, offset, before }, reserve)
        : { entries: [] };
      const data = await this.presenter.present(type, entries);
      await this.presenter.populate(context, data, populate, reserve);
      return { data, next_cursor: continuesAfter ? encodeCursor(continuesAfter) : null };
    });
  }

  async count(
    context: CallerContext,
    typeName: string,
    parameters: QueryParameters,
  ): Promise<number> {
    const type = await this.catalog.get(context, typeName);
    const criteria = readCriteria(type, parameters);
    return visibleStates(context).includes(criteria.status) ? this.search.count(type, criteria) : 0;
  }
}
