import { Controller, Get, HttpCode, HttpStatus, Param, Post } from '@nestjs/common';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Context, RequireRole } from '../platform/context/route.decorators.js';
import { CacheFlushedDto, CacheStatsDto } from './cache.dto.js';
import { CacheService } from './cache.service.js';

@RequireRole('admin')
@Controller('api/admin/cache')
export class CacheController {
  constructor(private readonly cache: CacheService) {}

  /** What the cache of the replica that answers has done for this tenant since it started. */
  @Get('stats')
  stats(@Context() context: CallerContext): Promise<CacheStatsDto> {
    return this.cache.stats(context);
  }

  /** Drops all of this tenant's cached responses. */
  @Post('flush')
  @HttpCode(HttpStatus.OK)
  flush(@Context() context: CallerContext): Promise<CacheFlushedDto> {
    return this.cache.flush(context);
  }

  /** Drops the cached responses that read this type, through a relation too. */
  @Post('flush/:type')
  @HttpCode(HttpStatus.OK)
  flushType(
    @Context() context: CallerContext,
    @Param('type') type: string,
  ): Promise<CacheFlushedDto> {
    return this.cache.flush(context, type);
  }
}
