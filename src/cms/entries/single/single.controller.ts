import { Body, Controller, Get, Param, Put, Query, UseInterceptors } from '@nestjs/common';
import { ApiBody } from '@nestjs/swagger';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Context, RequireRole } from '../../platform/context/route.decorators.js';
import { ApiIfMatch, type ExpectedVersions } from '../../platform/http/versions.js';
import { EntryDto, WriteEntryDto } from '../entries.dto.js';
import {
  ApiTagged,
  ENTRY_ROUTES,
  ExpectedVersion,
  TakesEntry,
  TakesLocale,
} from '../entry-routes.js';
import { DataPipe } from '../input/body.pipes.js';
import type { Data } from '../input/entry-input.js';
import type { QueryParameters } from '../input/parameters.js';
import { JsonTextInterceptor } from '../json/json-text.interceptor.js';
import { EntryRead, TakesSelection } from '../reading/read-routes.js';
import { SingleService } from './single.service.js';

/** Its module lists it before the routes that would take `single` for an id. */
@Controller(ENTRY_ROUTES)
@UseInterceptors(JsonTextInterceptor)
export class SingleController {
  constructor(private readonly single: SingleService) {}

  /** Reads the one entry of a `single` type. */
  @Get('single')
  @EntryRead()
  @TakesSelection()
  get(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @Query() parameters: QueryParameters,
  ): Promise<EntryDto> {
    return this.single.get(context, type, parameters);
  }

  /** Creates the one entry of a `single` type, or changes the fields that `data` names. */
  @Put('single')
  @RequireRole('editor')
  @ApiBody({ type: WriteEntryDto })
  @ApiIfMatch
  @TakesEntry()
  @ApiTagged(EntryDto)
  @TakesLocale()
  put(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @ExpectedVersion() expected: ExpectedVersions,
    @Body('data', DataPipe) data: Data,
    @Query() { locale }: QueryParameters,
  ): Promise<EntryDto> {
    return this.single.put(context, { type, expected, locale }, data);
  }
}
