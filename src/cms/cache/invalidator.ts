import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { EntryAction } from '../entries/entry.events.js';
import { Database } from '../platform/database/database.js';
import { WriteEvents, type WriteEvent } from '../platform/events/write-events.js';
import { CacheCounts } from './cache-counts.js';
import { Generations, mediaSource, tenantSource, typeSource } from './generations/generations.js';

/** Ends the generation of what a write changed, between its commit and its answer. */
@Injectable()
export class Invalidator implements OnModuleInit {
  constructor(
    private readonly events: WriteEvents,
    private readonly database: Database,
    private readonly generations: Generations,
    private readonly counts: CacheCounts,
  ) {}

  onModuleInit(): void {
    this.events.onAny((event) => {
      const source = sourceChangedBy(event);
      if (source === undefined) return;
      this.database.afterCommit(() => {
        if (event.action === 'tenant.delete') this.counts.forget(event.tenant.id);
        return this.generations.end(source);
      });
    });
  }
}

const isOfEntries = (event: WriteEvent): event is WriteEvent<EntryAction> =>
  event.action.startsWith('entry.');

/**
 * A read with no sign-in reaches only public types, through relations too, so no answer depends on
 * another. A writer holds its type, which therefore can't become public under it.
 */
function sourceChangedBy(event: WriteEvent): string | undefined {
  const { tenantId } = event.actor;
  if (isOfEntries(event)) {
    // Each of an entry's events raises its `version`, which the public reads too.
    return event.type.public_read ? typeSource(tenantId, event.type.name) : undefined;
  }
  switch (event.action) {
    case 'schema.update':
      return event.before.public_read || event.type.public_read
        ? tenantSource(tenantId)
        : undefined;
    case 'schema.delete':
      return event.type.public_read ? tenantSource(tenantId) : undefined;
    case 'tenant.update':
    case 'tenant.delete':
      return tenantSource(event.tenant.id);
    case 'media.update':
    case 'media.delete':
      return mediaSource(tenantId);
    case 'cache.flush':
      return event.type ? typeSource(tenantId, event.type.name) : tenantSource(tenantId);
    default:
      return undefined;
  }
}
