import { Injectable } from '@nestjs/common';
import { Catalog } from '../content-types/catalog/catalog.js';
import type { ContentType } from '../content-types/content-type.model.js';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Database } from '../platform/database/database.js';
import { WriteEvents } from '../platform/events/write-events.js';
import { CacheCounts } from './cache-counts.js';
import type { CacheFlushedDto, CacheStatsDto } from './cache.dto.js';
import { ResponseCache } from './response-cache.js';

declare module '../platform/events/write-events.js' {
  interface Writes {
    /** With no type, of all the tenant's responses. */
    'cache.flush': { type?: ContentType };
  }
}

@Injectable()
export class CacheService {
  constructor(
    private readonly cache: ResponseCache,
    private readonly counts: CacheCounts,
    private readonly catalog: Catalog,
    private readonly database: Database,
    private readonly events: WriteEvents,
  ) {}

  async stats({ tenantId }: CallerContext): Promise<CacheStatsDto> {
    const entries = await this.cache.countOf(tenantId);
    const { hits, misses, evictions } = this.counts.of(tenantId);
    return { driver: 'database', hits, misses, entries, evictions };
  }

  /** The event does the flushing, as any write's does. */
  async flush(context: CallerContext, typeName?: string): Promise<CacheFlushedDto> {
    const type = typeName === undefined ? undefined : await this.catalog.get(context, typeName);
    const subject = { ids: [type?.name ?? '*'], names: [type?.name ?? 'all types'] };
    await this.database.transaction(() =>
      this.events.emit({ action: 'cache.flush', actor: context, ...subject, type }),
    );
    return { message: 'cache flushed' };
  }
}
