export class CacheStatsDto {
  /** Where the generations are kept. */
  driver!: 'database';
  /** Reads that were answered from the cache. */
  hits!: number;
  /** Reads with no sign-in that were answered from the database. */
  misses!: number;
  /** The responses that would be served now. */
  entries!: number;
  /** Responses that were dropped to make room. */
  evictions!: number;
}

export class CacheFlushedDto {
  /** Always `cache flushed`. */
  message!: string;
}
