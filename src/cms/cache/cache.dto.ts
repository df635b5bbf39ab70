import { ApiProperty } from '@nestjs/swagger';
import { CACHE_DRIVERS, type CacheDriver } from './generations/generations.js';

export class CacheStatsDto {
  @ApiProperty({ enum: CACHE_DRIVERS })
  driver!: CacheDriver;
  /** Reads that were answered from the cache. */
  hits!: number;
  /** Reads with no sign-in that were answered from the database. */
  misses!: number;
  /** The answers that would be served now. */
  entries!: number;
  /** Answers that were dropped to make room. */
  evictions!: number;
}

export class CacheFlushedDto {
  /** Always `cache flushed`. */
  message!: string;
}
