import {
  Body,
  Controller,
  Delete,
  Get,
  HttpCode,
  HttpStatus,
  Param,
  Post,
  Query,
  Res,
} from '@nestjs/common';
import { ApiBody } from '@nestjs/swagger';
import type { Response } from 'express';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Context, RequireRole } from '../platform/context/route.decorators.js';
import { IfMatch, type ExpectedVersions } from '../platform/http/versions.js';
import { AcceptsResponse, KnownBody } from '../platform/validation/known-input.js';
import type { ContentType } from './content-type.model.js';
import { ContentTypeDto, ContentTypeStatsDto, DefineContentTypeDto } from './content-types.dto.js';
import { ContentTypesService } from './content-types.service.js';
import { ApiTaggedDefinition, IfNoneMatch, tagged } from './definition-routes.js';
import type { Proposal } from './definition/definition-change.js';
import { readType } from './definition/definition.pipe.js';
import { DiscardQueryDto } from './locales/locales.dto.js';

@Controller('api/admin/schemas')
export class ContentTypesController {
  constructor(private readonly types: ContentTypesService) {}

  /** Defines a content type, or changes the one of that name. */
  @Post()
  @RequireRole('admin')
  @HttpCode(HttpStatus.OK)
  @ApiBody({ type: DefineContentTypeDto })
  @KnownBody(DefineContentTypeDto)
  @AcceptsResponse<ContentTypeDto, DefineContentTypeDto>({ version: true, updated_at: true })
  @ApiTaggedDefinition(ContentTypeDto)
  async define(
    @Context() context: CallerContext,
    @Body({ transform: readType }) proposal: Proposal,
    @IfMatch() versions: ExpectedVersions,
    @Query() query: DiscardQueryDto,
    @IfNoneMatch() mustBeNew: boolean,
    @Res({ passthrough: true }) response: Response,
  ): Promise<ContentTypeDto> {
    const expected = { versions, mustBeNew };
    const mayDiscard = query.discard_translations === 'true';
    const type = await this.types.define(context, { ...proposal, expected }, mayDiscard);
    return tagged(response, toDto(type));
  }

  /** Lists the tenant's content types by name. */
  @Get()
  async list(@Context() context: CallerContext): Promise<ContentTypeDto[]> {
    return (await this.types.list(context)).map(toDto);
  }

  /** Reads one content type. */
  @Get(':name')
  @ApiTaggedDefinition(ContentTypeDto)
  async get(
    @Context() context: CallerContext,
    @Param('name') name: string,
    @Res({ passthrough: true }) response: Response,
  ): Promise<ContentTypeDto> {
    return tagged(response, toDto(await this.types.get(context, name)));
  }

  /** Counts a content type's entries. */
  @Get(':name/stats')
  async stats(
    @Context() context: CallerContext,
    @Param('name') name: string,
  ): Promise<ContentTypeStatsDto> {
    return { rows: await this.types.countEntries(context, name) };
  }

  /** Deletes a content type that has no entries, not even in the bin, and that no other type points to. */
  @Delete(':name')
  @RequireRole('admin')
  @HttpCode(HttpStatus.NO_CONTENT)
  delete(
    @Context() context: CallerContext,
    @Param('name') name: string,
    @IfMatch() expected: ExpectedVersions,
  ): Promise<void> {
    return this.types.delete(context, name, expected);
  }
}

function toDto(type: ContentType): ContentTypeDto {
  return {
    id: type.id,
    name: type.name,
    display_name: type.display_name,
    fields: type.fields,
    with_draft_publish: type.with_draft_publish,
    with_soft_delete: type.with_soft_delete,
    public_read: type.public_read,
    single: type.single,
    preview_url: type.preview_url,
    version: type.version,
    created_at: type.createdAt,
    updated_at: type.updatedAt,
  };
}
