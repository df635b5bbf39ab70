import { Body, Controller, Delete, Get, HttpCode, HttpStatus, Param, Post } from '@nestjs/common';
import { ApiBody } from '@nestjs/swagger';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Context, RequireRole } from '../platform/context/route.decorators.js';
import type { ContentType, Definition } from './content-type.model.js';
import { ContentTypeDto, ContentTypeStatsDto, DefineContentTypeDto } from './content-types.dto.js';
import { ContentTypesService } from './content-types.service.js';
import { DefinitionPipe } from './definition/definition.pipe.js';

@Controller('api/admin/schemas')
export class ContentTypesController {
  constructor(private readonly types: ContentTypesService) {}

  /** Defines a content type, or changes the one of that name. */
  @Post()
  @RequireRole('admin')
  @HttpCode(HttpStatus.OK)
  @ApiBody({ type: DefineContentTypeDto })
  async define(
    @Context() context: CallerContext,
    @Body(DefinitionPipe) definition: Definition,
  ): Promise<ContentTypeDto> {
    return toDto(await this.types.define(context, definition));
  }

  /** Lists the tenant's content types by name. */
  @Get()
  async list(@Context() context: CallerContext): Promise<ContentTypeDto[]> {
    return (await this.types.list(context)).map(toDto);
  }

  /** Reads one content type. */
  @Get(':name')
  async get(
    @Context() context: CallerContext,
    @Param('name') name: string,
  ): Promise<ContentTypeDto> {
    return toDto(await this.types.get(context, name));
  }

  /** Counts a content type's entries. */
  @Get(':name/stats')
  async stats(
    @Context() context: CallerContext,
    @Param('name') name: string,
  ): Promise<ContentTypeStatsDto> {
    return { rows: await this.types.countEntries(context, name) };
  }

  /** Deletes a content type that has no entries and that no other type points to. */
  @Delete(':name')
  @RequireRole('admin')
  @HttpCode(HttpStatus.NO_CONTENT)
  delete(@Context() context: CallerContext, @Param('name') name: string): Promise<void> {
    return this.types.delete(context, name);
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
    created_at: type.createdAt,
    updated_at: type.updatedAt,
  };
}
