import { Body, Controller, Delete, Get, HttpCode, Param, Post, Query, Req } from '@nestjs/common';
import type { Request } from 'express';
import { Idempotent } from '../../idempotency/index.js';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Context, RequireRole } from '../platform/context/route.decorators.js';
import { ValidationFailed } from '../platform/errors/validation-failed.js';
import { PageQueryDto } from '../platform/paging/page.dto.js';
import { pageWindow } from '../platform/paging/paging.js';
import { IdPipe } from '../platform/validation/id.pipe.js';
import { AcceptsResponse } from '../platform/validation/known-input.js';
import { ApiKeyPageDto, CreateApiKeyDto, CreatedApiKeyDto } from './api-key.dto.js';
import { ApiKeysService } from './api-keys.service.js';

const keyId = new IdPipe('API key');

@RequireRole('admin')
@Controller('api/admin/api-keys')
export class ApiKeysController {
  constructor(private readonly keys: ApiKeysService) {}

  /** The tenant's API keys, newest first. */
  @Get()
  list(@Context() context: CallerContext, @Query() query: PageQueryDto): Promise<ApiKeyPageDto> {
    return this.keys.list(context, pageWindow(query));
  }

  /** Makes a key for the Content API. */
  @Post()
  @Idempotent({ secret: true })
  @AcceptsResponse<CreatedApiKeyDto, CreateApiKeyDto>({
    tenant_id: true,
    prefix: true,
    revoked_at: true,
    raw_key: true,
  })
  create(
    @Context() context: CallerContext,
    @Body() body: CreateApiKeyDto,
    @Req() request: Request,
  ): Promise<CreatedApiKeyDto> {
    // Only in a key's own record, which may be sent back, does an empty list stand for all types.
    if (body.schemas?.length === 0 && !('prefix' in request.body)) {
      const message = 'schemas must name at least one content type: leave it out to allow all';
      throw ValidationFailed.of('schemas', 'too_short', message);
    }
    return this.keys.create(context, body);
  }

  /** Stops a key from working, and keeps it in the list. */
  @Post(':id/revoke')
  @HttpCode(204)
  revoke(@Context() context: CallerContext, @Param('id', keyId) id: string): Promise<void> {
    return this.keys.end(context, id, 'revoke');
  }

  /** Deletes a key. */
  @Delete(':id')
  @HttpCode(204)
  delete(@Context() context: CallerContext, @Param('id', keyId) id: string): Promise<void> {
    return this.keys.end(context, id, 'delete');
  }
}
