import { Controller, Get, Param, Query, UseInterceptors } from '@nestjs/common';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Context } from '../../platform/context/route.decorators.js';
import {
  CursorPageDto,
  CursorQueryDto,
  EntryCountDto,
  EntryDto,
  EntryQueryDto,
  PopulateQueryDto,
} from '../entries.dto.js';
import { ApiFilters, ENTRY_ROUTES, EntryId } from '../entry-routes.js';
import { JsonTextInterceptor } from '../json/json-text.interceptor.js';
import type { QueryParameters } from '../input/query.js';
import { EntryReader } from './entry-reader.js';

@Controller(ENTRY_ROUTES)
@UseInterceptors(JsonTextInterceptor)
export class EntryReadsController {
  constructor(private readonly reader: EntryReader) {}

  /** Lists entries, newest first. */
  @Get()
  @ApiFilters()
  async list(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @Query() query: EntryQueryDto,
    @Query() parameters: QueryParameters,
  ): Promise<EntryDto[]> {
    return (await this.reader.page(context, type, query, parameters)).data;
  }

  /** Lists entries, newest first, in pages that stay put while others write. */
  @Get('cursor')
  @ApiFilters()
  cursor(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @Query() query: CursorQueryDto,
    @Query() parameters: QueryParameters,
  ): Promise<CursorPageDto> {
    return this.reader.page(context, type, query, parameters);
  }

  /** Counts the entries that a list with the same filters would give. */
  @Get('count')
  @ApiFilters()
  async count(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @Query() parameters: QueryParameters,
  ): Promise<EntryCountDto> {
    return { total: await this.reader.count(context, type, parameters) };
  }

  /** Reads one entry. */
  @Get(':id')
  get(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @EntryId() id: string,
    @Query() { populate }: PopulateQueryDto,
  ): Promise<EntryDto> {
    return this.reader.get(context, type, id, populate);
  }
}
