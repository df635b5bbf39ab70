import { Module } from '@nestjs/common';
import { CatalogModule } from '../content-types/catalog/catalog.module.js';
import { CacheCounts } from './cache-counts.js';
import { CacheController } from './cache.controller.js';
import { CacheService } from './cache.service.js';
import { CachedReads } from './cached-reads.js';
import { Generations } from './generations.js';
import { Invalidator } from './invalidator.js';
import { ResponseCache } from './response-cache.js';

/** Keeps the responses to reads with no sign-in, until a write outdates them. */
@Module({
  imports: [CatalogModule],
  controllers: [CacheController],
  providers: [Generations, CacheCounts, ResponseCache, CachedReads, Invalidator, CacheService],
})
export class CacheModule {}
