import { Controller, Get, Param, Query, UseInterceptors } from '@nestjs/common';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Context } from '../../platform/context/route.decorators.js';
import { PageQueryDto } from '../../platform/paging/page.dto.js';
import { CursorPageDto, CursorQueryDto, EntryCountDto, EntryDto } from '../entries.dto.js';
import { ENTRY_ROUTES, EntryId } from '../entry-routes.js';
import type { QueryParameters } from '../input/parameters.js';
import { JsonTextInterceptor } from '../json/json-text.interceptor.js';
import { EntryReader } from './entry-reader.js';
import { EntryRead, TakesListQuery, TakesSelection } from './read-routes.js';

@Controller(ENTRY_ROUTES)
@UseInterceptors(JsonTextInterceptor)
export class EntryReadsController {
  constructor(private readonly reader: EntryReader) {}

  /** Lists entries, newest first unless sorted or searched. */
  @Get()
  @EntryRead()
  @TakesListQuery()
  async list(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @Query() query: PageQueryDto,
    @Query() parameters: QueryParameters,
  ): Promise<EntryDto[]> {
    return (await this.reader.page(context, type, query, parameters)).data;
  }

  /** Lists entries in pages that stay put while others write. */
  @Get('cursor')
  @EntryRead()
  @TakesListQuery()
  cursor(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @Query() query: CursorQueryDto,
    @Query() parameters: QueryParameters,
  ): Promise<CursorPageDto> {
    return this.reader.page(context, type, query, parameters);
  }

  /** Counts the entries that a list with the same filters and `q` would give. */
  @Get('count')
  @EntryRead()
  @TakesListQuery()
  async count(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @Query() parameters: QueryParameters,
  ): Promise<EntryCountDto> {
    return { total: await this.reader.count(context, type, parameters) };
  }

  /** Reads one entry. */
  @Get(':id')
  @EntryRead()
  @TakesSelection()
  get(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @EntryId() id: string,
    @Query() parameters: QueryParameters,
  ): Promise<EntryDto> {
    return this.reader.get(context, type, id, parameters);
  }
}
