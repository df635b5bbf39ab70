import {
  Body,
  Controller,
  Delete,
  Get,
  HttpCode,
  HttpStatus,
  Param,
  Put,
  Query,
  Res,
  UseInterceptors,
} from '@nestjs/common';
import { ApiBody, ApiOperation, ApiQuery } from '@nestjs/swagger';
import type { Response } from 'express';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Context, RequireActions, RequireRole } from '../../platform/context/route.decorators.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { toUtc, whyNotATime } from '../../platform/validation/dates.js';
import { AcceptsResponse, KnownQuery } from '../../platform/validation/known-input.js';
import { PrivateFileDto, WriteEntryDto } from '../entries.dto.js';
import {
  Address,
  ApiTagged,
  ENTRY_READ_ONLY,
  ENTRY_ROUTES,
  EntryId,
  TakesLocale,
  tagVersion,
} from '../entry-routes.js';
import { orNotFound, type EntryAddress } from '../entry.model.js';
import { DataPipe } from '../input/body.pipes.js';
import type { Data } from '../input/entry-input.js';
import { LISTS, type QueryParameters } from '../input/parameters.js';
import { JsonTextInterceptor } from '../json/json-text.interceptor.js';
import { PrivateFiles } from '../media/private-files.js';
import { DraftDto, PublishDto } from './drafts.dto.js';
import { DraftsService } from './drafts.service.js';
import { Publisher } from './publisher.js';

/** Keeps the header within what proxies pass on. */
const MAX_FILES_IN_HEADER = 50;

@Controller(ENTRY_ROUTES)
@UseInterceptors(JsonTextInterceptor)
@RequireRole('editor')
export class DraftsController {
  constructor(
    private readonly drafts: DraftsService,
    private readonly publisher: Publisher,
    private readonly privateFiles: PrivateFiles,
  ) {}

  /** Reads an entry as it will be once its draft is published. */
  @Get(':id/draft')
  @ApiQuery({ name: 'populate', description: 'As for an entry.', required: false, type: String })
  @KnownQuery('populate', LISTS.populate)
  @ApiTagged(DraftDto)
  @TakesLocale()
  get(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @EntryId() id: string,
    @Query() parameters: QueryParameters,
  ): Promise<DraftDto> {
    return this.drafts.get(context, type, id, parameters);
  }

  /** Keeps changes to the fields that `data` names, without showing them. */
  @Put(':id/draft')
  @ApiBody({ type: WriteEntryDto })
  @AcceptsResponse<DraftDto, WriteEntryDto>({
    ...ENTRY_READ_ONLY,
    changed_fields: true,
    author_id: true,
    author: true,
  })
  @ApiTagged(DraftDto)
  @TakesLocale()
  save(
    @Context() context: CallerContext,
    @Address() at: EntryAddress,
    @Body('data', DataPipe) data: Data,
  ): Promise<DraftDto> {
    return this.drafts.save(context, at, data);
  }

  /** Drops an entry's draft, if it has one. */
  @Delete(':id/draft')
  @RequireActions('update')
  @HttpCode(HttpStatus.NO_CONTENT)
  @ApiTagged()
  @TakesLocale()
  async discard(
    @Context() context: CallerContext,
    @Address() at: EntryAddress,
    @Res({ passthrough: true }) response: Response,
  ): Promise<void> {
    tagVersion(response, await this.drafts.discard(context, at));
  }

  /** Lists the private files that an entry shows, with its draft. A public site can't load them. */
  @Get(':id/private-files')
  @TakesLocale()
  async listPrivateFiles(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @EntryId() id: string,
    @Query() { locale }: QueryParameters,
  ): Promise<PrivateFileDto[]> {
    return orNotFound(await this.privateFiles.of(context, type, id, locale));
  }

  /**
   * Shows an entry to viewers, with its draft's changes: now, or at `publish_at`. The header
   * `X-Private-Files` has the ids of the private files that it shows.
   */
  @Put(':id/publish')
  @RequireActions('publish')
  @HttpCode(HttpStatus.NO_CONTENT)
  @ApiBody({ type: PublishDto, required: false })
  // Generated clients know this route, and the next, by these ids.
  @ApiOperation({ operationId: 'EntryWrites_publish' })
  @ApiTagged()
  @TakesLocale()
  async publish(
    @Context() context: CallerContext,
    @Address() at: EntryAddress,
    @Body('publish_at') time: unknown,
    @Res({ passthrough: true }) response: Response,
  ): Promise<void> {
    tagVersion(response, await this.publisher.publish(context, at, readPublishTime(time)));
    const files = (await this.privateFiles.of(context, at.type, at.id, at.locale)) ?? [];
    const ids = files.slice(0, MAX_FILES_IN_HEADER).map(({ id }) => id);
    if (ids.length > 0) response.setHeader('X-Private-Files', ids.join(', '));
  }

  /** Hides an entry from viewers, and cancels its schedule. */
  @Put(':id/unpublish')
  @RequireActions('publish')
  @HttpCode(HttpStatus.NO_CONTENT)
  @ApiOperation({ operationId: 'EntryWrites_unpublish' })
  @ApiTagged()
  @TakesLocale()
  async unpublish(
    @Context() context: CallerContext,
    @Address() at: EntryAddress,
    @Res({ passthrough: true }) response: Response,
  ): Promise<void> {
    tagVersion(response, await this.publisher.unpublish(context, at));
  }

  /** Cancels an entry's schedule, and leaves it shown or hidden as it is. */
  @Delete(':id/schedule')
  @RequireActions('publish')
  @HttpCode(HttpStatus.NO_CONTENT)
  @ApiTagged()
  @TakesLocale()
  async unschedule(
    @Context() context: CallerContext,
    @Address() at: EntryAddress,
    @Res({ passthrough: true }) response: Response,
  ): Promise<void> {
    tagVersion(response, await this.publisher.unschedule(context, at));
  }
}

/** Gives `publish_at` in UTC, if there is one. */
function readPublishTime(given: unknown): string | undefined {
  if (given === undefined || given === null) return undefined;
  const time = typeof given === 'string' ? toUtc(given.trim()) : undefined;
  if (time) return time;
  throw ValidationFailed.of('publish_at', 'invalid_type', `publish_at ${whyNotATime(given)}`);
}
