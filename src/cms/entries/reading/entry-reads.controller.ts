import { Controller, Get, Param, Query, UseInterceptors } from '@nestjs/common';
import { ApiOkResponse } from '@nestjs/swagger';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Context } from '../../platform/context/route.decorators.js';
import { PageQueryDto } from '../../platform/paging/page.dto.js';
import { CursorPageDto, CursorQueryDto, EntryCountDto, EntryDto } from '../entries.dto.js';
import { ENTRY_ROUTES, EntryId } from '../entry-routes.js';
import type { QueryParameters } from '../input/parameters.js';
import { JsonTextInterceptor } from '../json/json-text.interceptor.js';
import { JsonText } from '../json/json-text.js';
import { EntryReader } from './entry-reader.js';
import { toList } from './entry-view.js';
import { EntryRead, TakesListQuery, TakesSelection } from './read-routes.js';

@Controller(ENTRY_ROUTES)
@UseInterceptors(JsonTextInterceptor)
export class EntryReadsController {
  constructor(private readonly reader: EntryReader) {}

  /** Lists entries, newest first unless sorted or searched. */
  @Get()
  @EntryRead()
  @TakesListQuery()
  @ApiOkResponse({ type: [EntryDto] })
  async list(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @Query() query: PageQueryDto,
    @Query() parameters: QueryParameters,
  ): Promise<JsonText> {
    return toList((await this.reader.page(context, type, query, parameters)).data);
  }

  /** Lists entries in pages that stay put while others write. */
  @Get('cursor')
  @EntryRead()
  @TakesListQuery()
  @ApiOkResponse({ type: CursorPageDto })
  async cursor(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @Query() query: CursorQueryDto,
    @Query() parameters: QueryParameters,
  ): Promise<JsonText> {
    const { data, next_cursor } = await this.reader.page(context, type, query, parameters);
    return JsonText.of({ data: toList(data), next_cursor });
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
