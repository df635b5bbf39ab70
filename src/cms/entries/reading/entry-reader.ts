import { Injectable } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { pageWindow } from '../../platform/paging/paging.js';
import type { CursorPageDto, CursorQueryDto, EntryDto } from '../entries.dto.js';
import { visibleEntries } from '../entry-access.js';
import { orNotFound } from '../entry.model.js';
import { cursorAt } from '../input/order.js';
import { LISTS, type QueryParameters } from '../input/parameters.js';
import { readListQuery } from '../input/query.js';
import { readSelection } from '../input/selection.js';
import { EntrySearch } from '../search/entry-search.js';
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

  get(
    context: CallerContext,
    typeName: string,
    id: string,
    parameters: QueryParameters = {},
  ): Promise<EntryDto> {
    return this.catalog.read(context, async (typeOf) => {
      const type = await typeOf(typeName);
      return this.budget.run(context.tenantId, async (reserve) => {
        const entry = orNotFound(await this.entries.find(type, id, visibleEntries(context, type)));
        reserve(entry.data.length);
        const selection = readSelection(context, type, parameters);
        const [dto] = await this.presenter.read(context, type, [entry], selection, {
          typeOf,
          reserve,
        });
        return dto as EntryDto;
      });
    });
  }

  /** A page, from an offset or from a cursor. */
  page(
    context: CallerContext,
    typeName: string,
    query: CursorQueryDto,
    parameters: QueryParameters,
  ): Promise<CursorPageDto> {
    return this.catalog.read(context, async (typeOf) => {
      const type = await typeOf(typeName);
      const list = await readListQuery(context, type, { parameters, cursor: query.cursor }, typeOf);
      const { criteria, order, after, selection } = list;
      const slice = { ...pageWindow(query, PAGE_SIZES), after };

      return this.budget.run(context.tenantId, async (reserve) => {
        const { entries, continuesAfter } = await this.search.page(criteria, order, slice, reserve);
        return {
          data: await this.presenter.read(context, type, entries, selection, { typeOf, reserve }),
          next_cursor: continuesAfter ? cursorAt(order, continuesAfter) : null,
        };
      });
    });
  }

  count(context: CallerContext, typeName: string, parameters: QueryParameters): Promise<number> {
    return this.catalog.read(context, async (typeOf) => {
      const type = await typeOf(typeName);
      // A count has no data, so it takes any `populate` or `fields` that comes with a list's query.
      const asked = Object.entries(parameters).filter(
        ([name]) => !LISTS.populate.test(name) && !LISTS.fields.test(name),
      );
      const { criteria } = await readListQuery(
        context,
        type,
        { parameters: Object.fromEntries(asked) },
        typeOf,
      );
      return this.search.count(criteria);
    });
  }
}
