import { Body, Controller, Delete, Get, HttpCode, Param, Post, Query, Req } from '@nestjs/common';
import { ApiBody } from '@nestjs/swagger';
import type { Request } from 'express';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Context, RequireRole } from '../platform/context/route.decorators.js';
import { IdPipe } from '../platform/validation/id.pipe.js';
import { OptionalBody } from '../platform/validation/known-input.js';
import { CaptureDto, CapturePageDto, CaptureQueryDto } from './capture.dto.js';
import { CapturesService } from './captures.service.js';
import { DiffDto, ReplayOptionsDto, ReplayResultDto } from './replay/replay.dto.js';
import { ReplayService } from './replay/replay.service.js';

const captureId = new IdPipe('capture');

@RequireRole('admin')
@Controller('api/admin/request-captures')
export class CapturesController {
  constructor(
    private readonly captures: CapturesService,
    private readonly replays: ReplayService,
  ) {}

  /** The tenant's recorded requests, newest first, without their headers and bodies. */
  @Get()
  list(
    @Context() context: CallerContext,
    @Query() query: CaptureQueryDto,
  ): Promise<CapturePageDto> {
    return this.captures.list(context, query);
  }

  /** A recorded request and its answer. */
  @Get(':id')
  get(@Context() context: CallerContext, @Param('id', captureId) id: string): Promise<CaptureDto> {
    return this.captures.get(context, id);
  }

  /** Deletes a capture. */
  @Delete(':id')
  @HttpCode(204)
  delete(@Context() context: CallerContext, @Param('id', captureId) id: string): Promise<void> {
    return this.captures.delete(context, id);
  }

  /** Sends the request to this server again, as the caller and with no key. */
  @Post(':id/replay')
  @HttpCode(200)
  @OptionalBody()
  @ApiBody({ type: ReplayOptionsDto, required: false })
  replay(
    @Context() context: CallerContext,
    @Param('id', captureId) id: string,
    @Body() options: ReplayOptionsDto,
    @Req() request: Request,
  ): Promise<ReplayResultDto> {
    return this.replays.replay(context, request.headers.authorization ?? '', id, options);
  }

  /** How the other capture's answer differs from this one's. */
  @Get(':id/diff/:other')
  diff(
    @Context() context: CallerContext,
    @Param('id', captureId) id: string,
    @Param('other', captureId) other: string,
  ): Promise<DiffDto> {
    return this.captures.diff(context, id, other);
  }
}
