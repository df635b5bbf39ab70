import { Body, Controller, Get, Param, Put, Res, UseInterceptors } from '@nestjs/common';
import { ApiBody } from '@nestjs/swagger';
import type { Response } from 'express';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Context, RequireActions, RequireRole } from '../../platform/context/route.decorators.js';
import { EntryDto } from '../entries.dto.js';
import { Address, ENTRY_ROUTES, EntryId, TakesEntry } from '../entry-routes.js';
import { DataPipe } from '../input/body.pipes.js';
import { JsonTextInterceptor } from '../json/json-text.interceptor.js';
import type { EntryAddress } from '../writing/entry-locks.js';
import { ApiTagged, tagged } from '../writing/write-answer.js';
import { DependentsDto, UndeleteDto } from './deletion.dto.js';
import { Dependents } from './dependents.js';
import { EntryUndeleter } from './entry-undeleter.js';

@Controller(ENTRY_ROUTES)
@UseInterceptors(JsonTextInterceptor)
@RequireRole('editor')
export class DeletionController {
  constructor(
    private readonly dependents: Dependents,
    private readonly undeleter: EntryUndeleter,
  ) {}

  /** Counts, by type, the entries that deleting this one would delete or unlink, or that forbid it. */
  @Get(':id/dependents')
  async countDependents(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @EntryId() id: string,
  ): Promise<DependentsDto> {
    return { data: await this.dependents.count(context, type, id) };
  }

  /** Brings back an entry that was deleted softly, published or not as it was. */
  @Put(':id/undelete')
  @RequireActions('update')
  @ApiBody({ type: UndeleteDto, required: false })
  @TakesEntry()
  @ApiTagged(EntryDto)
  async undelete(
    @Context() context: CallerContext,
    @Address() at: EntryAddress,
    @Body('data') given: unknown,
    @Res({ passthrough: true }) response: Response,
  ): Promise<EntryDto> {
    const data = new DataPipe().transform(given ?? {});
    return tagged(response, await this.undeleter.undelete(context, at, data));
  }
}
