import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { EntryAction } from '../entries/entry.events.js';
import { WriteEvents, type WriteEvent } from '../platform/events/write-events.js';
import { CacheCounts } from './cache-counts.js';
import { Generations, MEDIA_SOURCE, TENANT_SOURCE, typeSource } from './generations.js';

/** Ends the generation of what a write changes, in the write's transaction. */
@Injectable()
export class Invalidator implements OnModuleInit {
  constructor(
    private readonly events: WriteEvents,
    private readonly generations: Generations,
    private readonly counts: CacheCounts,
  ) {}

  onModuleInit(): void {
    this.events.on(['tenant.delete'], ({ tenant }) => this.counts.forget(tenant.id));
    this.events.onAny((event) => {
      const source = sourceChangedBy(event);
      const tenantId = event.action === 'tenant.update' ? event.tenant.id : event.actor.tenantId;
      if (source) this.generations.renew(tenantId, source);
    });
  }
}

const isOfEntries = (event: WriteEvent): event is WriteEvent<EntryAction> =>
  event.action.startsWith('entry.');

/**
 * A read with no sign-in reaches only public types, through relations too, so no response depends
 * on another. A writer holds its type, which therefore can't become public under it.
 */
function sourceChangedBy(event: WriteEvent): string | undefined {
  if (isOfEntries(event)) {
    // Each of an entry's events raises its `version`, which the public reads too.
    return event.type.public_read ? typeSource(event.type.name) : undefined;
  }
  switch (event.action) {
    case 'schema.update':
      return event.before.public_read || event.type.public_read ? TENANT_SOURCE : undefined;
    case 'schema.delete':
      return event.type.public_read ? TENANT_SOURCE : undefined;
    case 'component.update':
    case 'tenant.update':
    case 'locales.update':
      return TENANT_SOURCE;
    case 'media.update':
    case 'media.delete':
      return MEDIA_SOURCE;
    case 'cache.flush':
      return event.type ? typeSource(event.type.name) : TENANT_SOURCE;
    default:
      return undefined;
  }
}
