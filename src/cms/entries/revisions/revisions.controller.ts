import { Controller, Get, Param, Put, Query, UseInterceptors } from '@nestjs/common';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Context, RequireActions, RequireRole } from '../../platform/context/route.decorators.js';
import { PageQueryDto } from '../../platform/paging/page.dto.js';
import { IdPipe } from '../../platform/validation/id.pipe.js';
import { EntryDto } from '../entries.dto.js';
import { ENTRY_ROUTES, EntryId } from '../entry-routes.js';
import { JsonTextInterceptor } from '../json/json-text.interceptor.js';
import { RevisionDto } from './revisions.dto.js';
import { RevisionsService } from './revisions.service.js';

@Controller(ENTRY_ROUTES)
@UseInterceptors(JsonTextInterceptor)
export class RevisionsController {
  constructor(private readonly revisions: RevisionsService) {}

  /** Lists what an entry said before each update, newest first. */
  @Get(':id/revisions')
  @RequireActions('history')
  list(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @EntryId() id: string,
    @Query() query: PageQueryDto,
  ): Promise<RevisionDto[]> {
    return this.revisions.list(context, type, id, query);
  }

  /** Updates an entry to what a revision says. It stays published, or a draft, as it is. */
  @Put(':id/revisions/:rid/restore')
  @RequireRole('editor')
  @RequireActions('history', 'update')
  restore(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @EntryId() id: string,
    @Param('rid', new IdPipe('revision')) revisionId: string,
  ): Promise<EntryDto> {
    return this.revisions.restore(context, type, id, revisionId);
  }
}
