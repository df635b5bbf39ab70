import type { ContentType } from '../content-types/content-type.model.js';

declare module '../platform/events/write-events.js' {
  interface Writes {
    /** With no type, of all the tenant's answers. */
    'cache.flush': { type?: ContentType };
  }
}
