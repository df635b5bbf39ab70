import {
  Body,
  Controller,
  Delete,
  Get,
  Headers,
  HttpCode,
  HttpStatus,
  Param,
  Post,
  Res,
} from '@nestjs/common';
import { ApiBody, ApiHeader, ApiOkResponse } from '@nestjs/swagger';
import type { Response } from 'express';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Context, RequireRole } from '../platform/context/route.decorators.js';
import { ValidationFailed } from '../platform/errors/validation-failed.js';
import { IfMatch, versionTag, type ExpectedVersions } from '../platform/http/versions.js';
import { AcceptsResponse, KnownBody } from '../platform/validation/known-input.js';
import type { ContentType } from './content-type.model.js';
import { ContentTypeDto, ContentTypeStatsDto, DefineContentTypeDto } from './content-types.dto.js';
import { ContentTypesService } from './content-types.service.js';
import type { Proposal } from './definition/definition-change.js';
import { DefinitionPipe } from './definition/definition.pipe.js';

const ApiTaggedType = (): MethodDecorator =>
  ApiOkResponse({
    type: ContentTypeDto,
    headers: { ETag: { description: 'Send it as `If-Match`.', schema: { type: 'string' } } },
  });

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
  @ApiTaggedType()
  @ApiHeader({
    name: 'If-None-Match',
    description: '`*` only creates: if the type exists, 412.',
    required: false,
  })
  async define(
    @Context() context: CallerContext,
    @Body(DefinitionPipe) proposal: Proposal,
    @IfMatch() versions: ExpectedVersions,
    @Headers('If-None-Match') ifNoneMatch: string | undefined,
    @Res({ passthrough: true }) response: Response,
  ): Promise<ContentTypeDto> {
    if (ifNoneMatch !== undefined && ifNoneMatch !== '*') {
      const message = 'If-None-Match must be * on a write: to name a version, send If-Match';
      throw ValidationFailed.of('If-None-Match', 'invalid_value', message);
    }
    const expected = { versions, mustBeNew: ifNoneMatch === '*' };
    return tagged(response, await this.types.define(context, proposal, expected));
  }

  /** Lists the tenant's content types by name. */
  @Get()
  async list(@Context() context: CallerContext): Promise<ContentTypeDto[]> {
    return (await this.types.list(context)).map(toDto);
  }

  /** Reads one content type. */
  @Get(':name')
  @ApiTaggedType()
  async get(
    @Context() context: CallerContext,
    @Param('name') name: string,
    @Res({ passthrough: true }) response: Response,
  ): Promise<ContentTypeDto> {
    return tagged(response, await this.types.get(context, name));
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

function tagged(response: Response, type: ContentType): ContentTypeDto {
  const answer = toDto(type);
  response.setHeader('ETag', versionTag(type.version, JSON.stringify(answer)));
  return answer;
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
    version: type.version,
    created_at: type.createdAt,
    updated_at: type.updatedAt,
  };
}
