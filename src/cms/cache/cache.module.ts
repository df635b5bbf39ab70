import { Module } from '@nestjs/common';
import { IdempotencyRedis } from '../../idempotency/index.js';
import { CatalogModule } from '../content-types/catalog/catalog.module.js';
import { Config } from '../platform/config/config.js';
import { CacheCounts } from './cache-counts.js';
import { CacheController } from './cache.controller.js';
import { CacheService } from './cache.service.js';
import { CachedReads } from './cached-reads.js';
import { Generations } from './generations/generations.js';
import { openGenerations } from './generations/open-generations.js';
import { Invalidator } from './invalidator.js';
import { ResponseCache } from './response-cache.js';

/** Keeps the answers to reads with no sign-in, until a write outdates them. */
@Module({
  imports: [CatalogModule],
  controllers: [CacheController],
  providers: [
    {
      provide: Generations,
      inject: [Config, { token: IdempotencyRedis, optional: true }],
      useFactory: openGenerations,
    },
    CacheCounts,
    ResponseCache,
    CachedReads,
    Invalidator,
    CacheService,
  ],
})
export class CacheModule {}
