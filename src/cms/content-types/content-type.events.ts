import type { ContentType } from './content-type.model.js';

declare module '../platform/events/write-events.js' {
  interface Writes {
    'schema.create': { type: ContentType };
    'schema.update': { before: ContentType; type: ContentType };
    'schema.delete': { type: ContentType };
  }
}
