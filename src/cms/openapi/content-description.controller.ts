import { Controller, Get, Query } from '@nestjs/common';
import { ContentTypesService } from '../content-types/content-types.service.js';
import { isEditor } from '../entries/reading/entry-view.js';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Context } from '../platform/context/route.decorators.js';
import { ApiDescription } from './api-description.js';
import { describeContentApi } from './describe-types.js';
import { DescriptionQueryDto } from './openapi.dto.js';

@Controller('api/v1')
export class ContentDescriptionController {
  constructor(
    private readonly description: ApiDescription,
    private readonly types: ContentTypesService,
  ) {}

  /** The OpenAPI document of the Content API. */
  @Get('openapi.json')
  async document(
    @Context() context: CallerContext,
    @Query() query: DescriptionQueryDto,
  ): Promise<object> {
    const types = query.types === 'true' ? await this.types.list(context) : [];
    const usable = types.map((type) => ({ type, isEditor: isEditor(context, type) }));
    return describeContentApi(this.description.document, usable);
  }
}
