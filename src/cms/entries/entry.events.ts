import type { ContentType } from '../content-types/content-type.model.js';
import type { EntryDto } from './entries.dto.js';
import type { Entry } from './entry.model.js';

declare module '../platform/events/write-events.js' {
  interface Writes {
    'entry.create': { type: ContentType; entries: readonly EntryDto[] };
    'entry.update': { type: ContentType; before: EntryDto; entry: EntryDto };
    'entry.publish': { type: ContentType; entry: Entry };
    'entry.unpublish': { type: ContentType; entry: Entry };
    /** A cascade emits one for each batch of each type that it reaches. */
    'entry.delete': { type: ContentType };
    /** The entries lost a link in `field`, since its target was deleted. */
    'entry.unlink': { type: ContentType; field: string };
  }
}
