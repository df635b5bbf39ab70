import { hash } from 'node:crypto';
import type { Caller, ScopedKey } from '../ports/model.js';
import type { Digester, Keyring } from './keyring.js';
import type { Parameters } from './parameters.js';

const VERSION = '1';
const NOT_COMPARED = '*';

/** `<version>.<secret's id>.<query's digest>.<body's digest>` */
export function fingerprintOf({ query, body }: Parameters, digester: Digester): string {
  const queryDigest = query ? digester.digest('query', query) : '';
  const bodyDigest =
    body.kind === 'too_large' ? NOT_COMPARED : digester.digest(body.kind, body.content);
  return `${VERSION}.${digester.id}.${queryDigest}.${bodyDigest}`;
}

/** Compares parameters with a stored fingerprint, under the secret that made it. */
export function compareParameters(
  parameters: Parameters,
  stored: string,
  keyring: Keyring,
): 'same' | 'different' | 'unreadable' {
  if (parameters.query === undefined) return 'same';
  const [version, secretId = '', storedQuery, storedBody] = stored.split('.');
  const digester = keyring.digesterWithId(secretId);
  if (version !== VERSION || !digester) return 'unreadable';
  const [, , query, body] = fingerprintOf(parameters, digester).split('.');
  const sameBody = body === storedBody || body === NOT_COMPARED || storedBody === NOT_COMPARED;
  return query === storedQuery && sameBody ? 'same' : 'different';
}

/** Besides its parameters, what tells one request without a key from another. */
export interface KeySource {
  readonly method: string;
  readonly path: string;
  /** The same write under another condition is another request. */
  readonly ifMatch?: string;
}

/** The key of a request that sent none. */
export function generateKey(
  { tenantId, userId }: Caller,
  { method, path, ifMatch }: KeySource,
  parameters: Parameters,
  digester: Digester,
): string {
  const request = [tenantId, userId, method, path, fingerprintOf(parameters, digester)];
  if (ifMatch !== undefined) request.push(ifMatch);
  return `auto-${digester.digest('key', JSON.stringify(request))}`;
}

/**
 * The key to pass to another service. A retry must send the very same one, whatever has been
 * rotated or upgraded since, so it depends on no secret and must never change.
 */
export function deriveKey({ tenantId, userId, key }: ScopedKey, name: string): string {
  return hash('sha256', JSON.stringify(['onceward call', 1, tenantId, userId, key, name]));
}
