import { Body, Controller, Delete, Get, HttpCode, HttpStatus } from '@nestjs/common';
import { Param, Post, Res } from '@nestjs/common';
import { ApiBody } from '@nestjs/swagger';
import type { Response } from 'express';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Context, RequireRole } from '../platform/context/route.decorators.js';
import { IfMatch, type ExpectedVersions } from '../platform/http/versions.js';
import { AcceptsResponse, KnownBody } from '../platform/validation/known-input.js';
import { ComponentsService } from './components.service.js';
import { ComponentDto, ContentTypeStatsDto, DefineComponentDto } from './content-types.dto.js';
import { ApiTaggedDefinition, IfNoneMatch, tagged } from './definition-routes.js';
import type { Proposal } from './definition/definition-change.js';
import { readComponent } from './definition/definition.pipe.js';

@Controller('api/admin/components')
export class ComponentsController {
  constructor(private readonly components: ComponentsService) {}

  /** Defines a component, or changes the one of that name in every entry that uses it. */
  @Post()
  @RequireRole('admin')
  @HttpCode(HttpStatus.OK)
  @ApiBody({ type: DefineComponentDto })
  @KnownBody(DefineComponentDto)
  @AcceptsResponse<ComponentDto, DefineComponentDto>({
    version: true,
    used_by: true,
    updated_at: true,
  })
  @ApiTaggedDefinition(ComponentDto)
  async define(
    @Context() context: CallerContext,
    @Body({ transform: readComponent }) proposal: Proposal,
    @IfMatch() versions: ExpectedVersions,
    @IfNoneMatch() mustBeNew: boolean,
    @Res({ passthrough: true }) response: Response,
  ): Promise<ComponentDto> {
    const expected = { versions, mustBeNew };
    return tagged(response, await this.components.define(context, { ...proposal, expected }));
  }

  /** Lists the tenant's components by name. */
  @Get()
  list(@Context() context: CallerContext): Promise<ComponentDto[]> {
    return this.components.list(context);
  }

  /** Reads one component. */
  @Get(':name')
  @ApiTaggedDefinition(ComponentDto)
  async get(
    @Context() context: CallerContext,
    @Param('name') name: string,
    @Res({ passthrough: true }) response: Response,
  ): Promise<ComponentDto> {
    return tagged(response, await this.components.get(context, name));
  }

  /** Counts the entries that hold the component. */
  @Get(':name/stats')
  @RequireRole('admin')
  async stats(
    @Context() context: CallerContext,
    @Param('name') name: string,
  ): Promise<ContentTypeStatsDto> {
    return { rows: await this.components.countEntries(context, name) };
  }

  /** Deletes a component that no type and no other component uses. */
  @Delete(':name')
  @RequireRole('admin')
  @HttpCode(HttpStatus.NO_CONTENT)
  delete(
    @Context() context: CallerContext,
    @Param('name') name: string,
    @IfMatch() expected: ExpectedVersions,
  ): Promise<void> {
    return this.components.delete(context, name, expected);
  }
}
