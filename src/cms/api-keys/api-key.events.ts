import type { ApiKeyDto } from './api-key.dto.js';

declare module '../platform/events/write-events.js' {
  interface Writes {
    'api_key.create': { key: ApiKeyDto };
    /** `key` is as it was before. */
    'api_key.revoke': { key: ApiKeyDto };
    'api_key.delete': { key: ApiKeyDto };
  }
}
