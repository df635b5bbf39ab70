import type { RequestDigest, ScopedKey } from '../ports/model.js';
import type { Parameters } from './parameters.js';

/** One request with a key, and the settings that held when it started. */
export interface Attempt {
  readonly id: ScopedKey;
  readonly request: RequestDigest;
  readonly parameters: Parameters;
  readonly lockTtlMs: number;
  readonly dataTtlMs: number;
  /** Whether its answer must be sealed and hidden from admins. */
  readonly secret: boolean;
}

/** The members that every event about an attempt has. */
export function eventOf({ id, request }: Attempt): ScopedKey & { method: string; path: string } {
  const { tenantId, userId, key } = id;
  return { tenantId, userId, key, method: request.method, path: request.path };
}

/** Names an attempt in a log line. The path is the client's text, so it is quoted. */
export function nameOf({ request }: Attempt): string {
  return `${request.method} ${JSON.stringify(request.path)}`;
}
