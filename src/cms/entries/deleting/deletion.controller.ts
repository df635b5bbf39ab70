import {
  Body,
  Controller,
  Delete,
  Get,
  HttpCode,
  HttpStatus,
  Param,
  Put,
  UseInterceptors,
} from '@nestjs/common';
import { ApiBody, ApiOperation } from '@nestjs/swagger';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Context, RequireActions, RequireRole } from '../../platform/context/route.decorators.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { EntryDto } from '../entries.dto.js';
import {
  Address,
  ApiTagged,
  ENTRY_ROUTES,
  EntryId,
  TakesEntry,
  TakesLocale,
} from '../entry-routes.js';
import type { EntryAddress } from '../entry.model.js';
import { DataPipe } from '../input/body.pipes.js';
import { JsonTextInterceptor } from '../json/json-text.interceptor.js';
import { BinService } from './bin.service.js';
import { DependentsDto, UndeleteDto } from './deletion.dto.js';
import { EntryDeleter } from './entry-deleter.js';

@Controller(ENTRY_ROUTES)
@UseInterceptors(JsonTextInterceptor)
@RequireRole('editor')
export class DeletionController {
  constructor(
    private readonly deleter: EntryDeleter,
    private readonly bin: BinService,
  ) {}

  /** Erases every entry in the type's bin. */
  @Delete('bin')
  @RequireRole('admin')
  @HttpCode(HttpStatus.NO_CONTENT)
  emptyBin(@Context() context: CallerContext, @Param('type') type: string): Promise<void> {
    return this.bin.empty(context, type);
  }

  /** Deletes an entry, and those whose required relation points to it, unless that is `restrict`. */
  @Delete(':id')
  @HttpCode(HttpStatus.NO_CONTENT)
  // Generated clients know this route by this id.
  @ApiOperation({ operationId: 'EntryWrites_delete' })
  @TakesLocale()
  delete(@Context() context: CallerContext, @Address() at: EntryAddress): Promise<void> {
    return this.deleter.delete(context, at);
  }

  /** Erases an entry that is in the bin, with its revisions. */
  @Delete(':id/erase')
  @RequireRole('admin')
  @HttpCode(HttpStatus.NO_CONTENT)
  erase(@Context() context: CallerContext, @Address() at: EntryAddress): Promise<void> {
    return this.bin.erase(context, at);
  }

  /** Counts, by type, the entries that deleting this one would delete or unlink, or that forbid it. */
  @Get(':id/dependents')
  async countDependents(
    @Context() context: CallerContext,
    @Param('type') type: string,
    @EntryId() id: string,
  ): Promise<DependentsDto> {
    return { data: await this.deleter.dependents(context, type, id) };
  }

  /** Brings an entry back from the bin, with the entries and links that its delete took. */
  @Put(':id/undelete')
  @RequireActions('update')
  @ApiBody({ type: UndeleteDto, required: false })
  @TakesEntry()
  @ApiTagged(EntryDto)
  undelete(
    @Context() context: CallerContext,
    @Address() at: EntryAddress,
    @Body('data') given: unknown,
    @Body('alone') alone: unknown,
  ): Promise<EntryDto> {
    const data = new DataPipe().transform(given ?? {});
    if (typeof (alone ?? false) !== 'boolean') {
      throw ValidationFailed.of('alone', 'invalid_type', 'alone must be true or false');
    }
    return this.bin.undelete(context, at, data, alone === true);
  }
}
