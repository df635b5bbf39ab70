import {
  Body,
  Controller,
  Get,
  HttpCode,
  HttpStatus,
  Param,
  Put,
  Query,
  Res,
  UseInterceptors,
} from '@nestjs/common';
import type { Response } from 'express';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Context, RequireRole } from '../../platform/context/route.decorators.js';
import { PageQueryDto } from '../../platform/paging/page.dto.js';
import { RelatedEntriesDto, SetRelationDto } from '../entries.dto.js';
import {
  Address,
  ApiTagged,
  ENTRY_ROUTES,
  EntryId,
  TakesLocale,
  tagVersion,
} from '../entry-routes.js';
import type { EntryAddress } from '../entry.model.js';
import type { QueryParameters } from '../input/parameters.js';
import { JsonTextInterceptor } from '../json/json-text.interceptor.js';
import { EntryRead } from '../reading/read-routes.js';
import { RelationsService } from './relations.service.js';

@Controller(ENTRY_ROUTES)
@UseInterceptors(JsonTextInterceptor)
export class RelationsController {
  constructor(private readonly relations: RelationsService) {}

  /** Lists the entries that a relation field points to, in the order in which they were given. */
  @Get(':id/relations/:field')
  @EntryRead()
  list(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @EntryId() id: string,
    @Param('field') field: string,
    @Query() query: PageQueryDto,
    @Query() parameters: QueryParameters,
  ): Promise<RelatedEntriesDto> {
    return this.relations.list(context, { type, id, field }, query, parameters);
  }

  /** Sets the entries that a relation field points to. */
  @Put(':id/relations/:field')
  @RequireRole('editor')
  @HttpCode(HttpStatus.NO_CONTENT)
  @ApiTagged()
  @TakesLocale()
  async set(
    @Context() context: CallerContext,
    @Address() at: EntryAddress,
    @Param('field') field: string,
    @Body() { ids }: SetRelationDto,
    @Res({ passthrough: true }) response: Response,
  ): Promise<void> {
    tagVersion(response, (await this.relations.set(context, at, field, ids)).version);
  }
}
