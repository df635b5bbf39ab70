import {
  Controller,
  Get,
  HttpCode,
  HttpStatus,
  Param,
  Post,
  Query,
  Res,
  UseInterceptors,
} from '@nestjs/common';
import type { Response } from 'express';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Context, RequireActions, RequireRole } from '../../platform/context/route.decorators.js';
import { TOTAL_COUNT } from '../../platform/http/conditional-read.js';
import { PageQueryDto } from '../../platform/paging/page.dto.js';
import {
  CursorPageDto,
  CursorQueryDto,
  EntryCountDto,
  EntryDto,
  PreviewDto,
} from '../entries.dto.js';
import { ENTRY_ROUTES, EntryId } from '../entry-routes.js';
import type { QueryParameters } from '../input/parameters.js';
import { JsonTextInterceptor } from '../json/json-text.interceptor.js';
import { EntryReader, type CountedPage } from './entry-reader.js';
import { Previews } from './previews.js';
import { ApiPage, EntryRead, TakesListQuery, TakesSelection } from './read-routes.js';

@Controller(ENTRY_ROUTES)
@UseInterceptors(JsonTextInterceptor)
export class EntryReadsController {
  constructor(
    private readonly reader: EntryReader,
    private readonly previews: Previews,
  ) {}

  /** Lists entries, newest first unless sorted or searched. */
  @Get()
  @EntryRead()
  @TakesListQuery()
  @ApiPage([EntryDto])
  async list(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @Query() query: PageQueryDto,
    @Query() parameters: QueryParameters,
    @Res({ passthrough: true }) response: Response,
  ): Promise<EntryDto[]> {
    return withTotalIn(response, await this.reader.page(context, type, query, parameters)).data;
  }

  /** Lists entries in pages that stay put while others write. */
  @Get('cursor')
  @EntryRead()
  @TakesListQuery()
  @ApiPage(CursorPageDto)
  async cursor(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @Query() query: CursorQueryDto,
    @Query() parameters: QueryParameters,
    @Res({ passthrough: true }) response: Response,
  ): Promise<CursorPageDto> {
    return withTotalIn(response, await this.reader.page(context, type, query, parameters));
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

  /** Gives a token with which anyone can read this entry's draft, for an hour. */
  @Post(':id/preview')
  @RequireRole('editor')
  @RequireActions('read')
  @HttpCode(HttpStatus.OK)
  preview(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @EntryId() id: string,
  ): Promise<PreviewDto> {
    return this.previews.issue(context, type, id);
  }
}

function withTotalIn(response: Response, { total, ...page }: CountedPage): CursorPageDto {
  if (total !== undefined) response.setHeader(TOTAL_COUNT, String(total));
  return page;
}
