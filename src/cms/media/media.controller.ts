import { Body, Controller, Delete, Get, HttpCode, Patch, Post, Query } from '@nestjs/common';
import { UseGuards } from '@nestjs/common';
import { ApiBody, ApiConsumes } from '@nestjs/swagger';
import type { Request } from 'express';
import { Idempotent } from '../../idempotency/index.js';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Context, RequireRole } from '../platform/context/route.decorators.js';
import { BodyPolicy, Irreversible } from '../platform/http/route-marks.js';
import { pageWindow } from '../platform/paging/paging.js';
import { AcceptsResponse } from '../platform/validation/known-input.js';
import { FileId, MEDIA_ROUTES } from './media-routes.js';
import { MediaDto, MediaPageDto, MediaQueryDto, UpdateMediaDto, UploadDto } from './media.dto.js';
import { MediaService } from './media.service.js';
import { StagedUpload, Upload, UploadGuard, uploadOf } from './upload/upload.guard.js';
import { Uploader } from './upload/uploader.js';

@Controller(MEDIA_ROUTES)
export class MediaController {
  constructor(
    private readonly media: MediaService,
    private readonly uploader: Uploader,
  ) {}

  /** Stores one file or several: all of them or none. */
  @Post()
  @RequireRole('editor')
  @BodyPolicy('none')
  @UseGuards(UploadGuard)
  @Idempotent({ compare: (request: Request) => uploadOf(request).content })
  @Irreversible('it stores bytes outside the database')
  @ApiConsumes('multipart/form-data')
  @ApiBody({ type: UploadDto })
  upload(@Context() context: CallerContext, @Upload() upload: StagedUpload): Promise<MediaDto[]> {
    return upload.take((files) => this.uploader.upload(context, files));
  }

  /** The tenant's files, newest first. */
  @Get()
  list(@Context() context: CallerContext, @Query() query: MediaQueryDto): Promise<MediaPageDto> {
    return this.media.list(context, query.q ?? '', pageWindow(query));
  }

  /** A file's record. */
  @Get(':id')
  get(@Context() context: CallerContext, @FileId() id: string): Promise<MediaDto> {
    return this.media.get(context, id);
  }

  /** Changes a file's name, its alt text or who may read it. */
  @Patch(':id')
  @RequireRole('editor')
  @AcceptsResponse<MediaDto, UpdateMediaDto>({
    content_type: true,
    size: true,
    sha256: true,
    width: true,
    height: true,
    has_sizes: true,
    url: true,
  })
  update(
    @Context() context: CallerContext,
    @FileId() id: string,
    @Body() body: UpdateMediaDto,
  ): Promise<MediaDto> {
    return this.media.update(context, id, body);
  }

  /** Deletes a file that no entry, draft or entry in the bin holds or links to. */
  @Delete(':id')
  @RequireRole('editor')
  @HttpCode(204)
  delete(@Context() context: CallerContext, @FileId() id: string): Promise<void> {
    return this.media.delete(context, id);
  }
}
