import { Body, Controller, Get, Param, Put, Query, UseInterceptors } from '@nestjs/common';
import { ApiBody } from '@nestjs/swagger';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Context, RequireActions, RequireRole } from '../../platform/context/route.decorators.js';
import { PageQueryDto } from '../../platform/paging/page.dto.js';
import { IdPipe } from '../../platform/validation/id.pipe.js';
import { OptionalBody } from '../../platform/validation/known-input.js';
import { EntryDto } from '../entries.dto.js';
import { Address, ApiTagged, ENTRY_ROUTES, EntryId, TakesLocale } from '../entry-routes.js';
import type { EntryAddress } from '../entry.model.js';
import type { QueryParameters } from '../input/parameters.js';
import { JsonTextInterceptor } from '../json/json-text.interceptor.js';
import { LinkedRevisionDto, RestoreDto, RevisionDto } from './revisions.dto.js';
import { RevisionsService } from './revisions.service.js';

@Controller(ENTRY_ROUTES)
@UseInterceptors(JsonTextInterceptor)
export class RevisionsController {
  constructor(private readonly revisions: RevisionsService) {}

  /** Lists what an entry said before each update, and its replaced drafts, newest first. */
  @Get(':id/revisions')
  @RequireActions('history')
  @TakesLocale()
  list(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @EntryId() id: string,
    @Query() query: PageQueryDto,
    @Query() { locale }: QueryParameters,
  ): Promise<RevisionDto[]> {
    return this.revisions.list(context, type, id, query, locale);
  }

  /** Reads one revision, with its links. */
  @Get(':id/revisions/:rid')
  @RequireRole('editor')
  @RequireActions('history')
  @TakesLocale()
  get(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @EntryId() id: string,
    @Param('rid', new IdPipe('revision')) revisionId: string,
    @Query() { locale }: QueryParameters,
  ): Promise<LinkedRevisionDto> {
    return this.revisions.get(context, type, id, revisionId, locale);
  }

  /** Updates an entry, or its draft, to what a revision says. Its `_status` stays as it is. */
  @Put(':id/revisions/:rid/restore')
  @RequireRole('editor')
  @RequireActions('history', 'update')
  @OptionalBody()
  @ApiBody({ type: RestoreDto, required: false })
  @ApiTagged(EntryDto)
  @TakesLocale()
  restore(
    @Context() context: CallerContext,
    @Address() at: EntryAddress,
    @Param('rid', new IdPipe('revision')) revisionId: string,
    @Body() options: RestoreDto,
  ): Promise<EntryDto> {
    return this.revisions.restore(context, at, revisionId, options);
  }
}
