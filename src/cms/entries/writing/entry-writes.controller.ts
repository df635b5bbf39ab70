import {
  Body,
  Controller,
  Param,
  Patch,
  Post,
  Put,
  Query,
  Res,
  UseInterceptors,
} from '@nestjs/common';
import { ApiBody, ApiCreatedResponse } from '@nestjs/swagger';
import type { Response } from 'express';
import { Idempotent } from '../../../idempotency/index.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { AnonymousCreate, Context, RequireRole } from '../../platform/context/route.decorators.js';
import { BulkCreateDto, EntryDto, WriteEntryDto } from '../entries.dto.js';
import {
  Address,
  ApiTagged,
  ENTRY_ROUTES,
  ETAG_HEADER,
  TakesEntry,
  TakesLocale,
} from '../entry-routes.js';
import type { EntryAddress } from '../entry.model.js';
import { DataPipe, ItemsPipe } from '../input/body.pipes.js';
import type { Data } from '../input/entry-input.js';
import type { QueryParameters } from '../input/parameters.js';
import { JsonTextInterceptor } from '../json/json-text.interceptor.js';
import { EntryCreator } from './entry-creator.js';
import { EntryUpdater } from './entry-updater.js';

@Controller(ENTRY_ROUTES)
@UseInterceptors(JsonTextInterceptor)
@RequireRole('editor')
export class EntryWritesController {
  constructor(
    private readonly creator: EntryCreator,
    private readonly updater: EntryUpdater,
  ) {}

  /** Creates an entry. */
  @Post()
  @AnonymousCreate()
  @ApiCreatedResponse({
    type: EntryDto,
    headers: {
      ...ETAG_HEADER,
      Location: { description: "The entry's path.", schema: { type: 'string' } },
    },
  })
  @ApiBody({ type: WriteEntryDto })
  @TakesEntry()
  @TakesLocale()
  async create(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @Body('data', DataPipe) data: Data,
    @Res({ passthrough: true }) response: Response,
    @Query() { locale }: QueryParameters,
  ): Promise<Pick<EntryDto, 'id'>> {
    const entry = await this.creator.createOne(context, type, data, locale);
    if (context.kind === 'anonymous') return { id: entry.id };
    response.location(`${response.req.path.replace(/\/$/, '')}/${entry.id}`);
    return entry;
  }

  /** Creates up to 1,000 entries, all or none. */
  @Post('bulk')
  @Idempotent({ compare: 'whole' })
  @ApiBody({ type: BulkCreateDto })
  @TakesLocale()
  bulk(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @Body('items', ItemsPipe) items: unknown[],
    @Query() { locale }: QueryParameters,
  ): Promise<EntryDto[]> {
    return this.creator.createMany(context, type, items, locale);
  }

  /** Changes the fields that `data` names. */
  @Put(':id')
  @ApiBody({ type: WriteEntryDto })
  @TakesEntry()
  @ApiTagged(EntryDto)
  @TakesLocale()
  update(
    @Context() context: CallerContext,
    @Address() at: EntryAddress,
    @Body('data', DataPipe) data: Data,
  ): Promise<EntryDto> {
    return this.updater.update(context, at, data);
  }

  /** The same as `PUT`. */
  @Patch(':id')
  @ApiBody({ type: WriteEntryDto })
  @TakesEntry()
  @ApiTagged(EntryDto)
  @TakesLocale()
  patch(
    @Context() context: CallerContext,
    @Address() at: EntryAddress,
    @Body('data', DataPipe) data: Data,
  ): Promise<EntryDto> {
    return this.update(context, at, data);
  }
}
