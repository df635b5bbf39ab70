import { Controller, ForbiddenException, Get, Query, Res } from '@nestjs/common';
import { UnauthorizedException } from '@nestjs/common';
import { ApiParam, ApiResponse } from '@nestjs/swagger';
import type { Response } from 'express';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { assertMay, MEDIA_SCHEMA, rightsOn } from '../../platform/context/rights.js';
import {
  Context,
  OptionalSignIn,
  RequireActions,
} from '../../platform/context/route.decorators.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { KnownQuery } from '../../platform/validation/known-input.js';
import { TenantsRepository } from '../../tenants/tenants.repository.js';
import { assertMayOnFile, FileId, fileNotFound, MEDIA_ROUTES } from '../media-routes.js';
import { DownloadQueryDto } from '../media.dto.js';
import { MediaRepository, type StoredFile } from '../records/media.repository.js';
import { FileSender } from './file-sender.js';

const BYTES = { '*/*': { schema: { type: 'string', format: 'binary' } } };

/**
 * Social networks, advertisers and newsletters each add parameters of their own to a shared link, so
 * unknown ones are ignored. Those that ask for another picture than would be sent are still refused.
 */
const IGNORED = /^(?!(size|w|original|width|height|h|fit|crop|resize|format|quality)(\[|$))/i;

@Controller(MEDIA_ROUTES)
export class DownloadController {
  constructor(
    private readonly media: MediaRepository,
    private readonly tenants: TenantsRepository,
    private readonly sender: FileSender,
  ) {}

  /** A file's bytes. A public one needs no sign-in, and comes without the position where it was made. */
  @Get(':id/:filename')
  @OptionalSignIn()
  @RequireActions()
  @KnownQuery(IGNORED)
  @ApiParam({ name: 'filename', description: 'Any name will do, so a link outlasts a renaming.' })
  @ApiResponse({ status: 200, description: 'The bytes.', content: BYTES })
  @ApiResponse({ status: 206, description: 'The bytes that `Range` names.', content: BYTES })
  @ApiResponse({ status: 304, description: '`If-None-Match` has the `ETag`.' })
  async download(
    @Context() context: CallerContext | undefined,
    @FileId() id: string,
    @Query() query: DownloadQueryDto,
    @Res() response: Response,
  ): Promise<void> {
    const found = await this.media.find(id);
    if (!found || !(await this.tenants.findCached(found.tenantId))?.enabled) throw fileNotFound();
    const wantsOriginal = query.original === 'true';
    const size = query.size ?? query.w;
    if (query.size && query.w) {
      throw ValidationFailed.of('w', 'invalid_value', 'send size or w, not both');
    }
    if (wantsOriginal && size) {
      const message = `send original or ${query.w ? 'w' : 'size'}, not both`;
      throw ValidationFailed.of('original', 'invalid_value', message);
    }
    const isPublic = found.file.public && !wantsOriginal;
    if (!isPublic) assertMayRead(context, found, wantsOriginal);
    await this.sender.send(response, { ...found, size, isPublic });
  }
}

function assertMayRead(
  context: CallerContext | undefined,
  file: StoredFile,
  wantsOriginal: boolean,
): void {
  const subject = wantsOriginal ? 'the original' : 'this file';
  if (!context) throw new UnauthorizedException(`${subject} is private: sign in to read it`);
  if (context.tenantId !== file.tenantId) throw fileNotFound();
  assertMay(context, MEDIA_SCHEMA, 'read');
  assertMayOnFile(context, file, 'read');
  if (wantsOriginal && !rightsOn(context, MEDIA_SCHEMA, file).isEditor) {
    throw new ForbiddenException('the original needs the role editor');
  }
}
