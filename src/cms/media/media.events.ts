import type { MediaDto } from './media.dto.js';

declare module '../platform/events/write-events.js' {
  interface Writes {
    'media.create': { file: MediaDto };
    'media.update': { before: MediaDto; file: MediaDto };
    'media.delete': { file: MediaDto };
  }
}
