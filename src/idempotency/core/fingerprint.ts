import { hash } from 'node:crypto';
import type { Caller, ScopedKey } from '../ports/model.js';
import type { Digester, Keyring } from './keyring.js';
import type { Parameters } from './parameters.js';

const NOT_COMPARED = '*';

/**
 * `2.<secret's id>.<query>.<body>.<exact body>.<headers>`, where each of the last four is a digest
 * or empty. Version 1 ends after the body.
 */
export function fingerprintOf(parameters: Parameters, digester: Digester): string {
  const { query, body, headers } = parameters;
  const digest = (label: string, content: string | Buffer | undefined): string =>
    content ? digester.digest(label, content) : '';
  const bodyDigests =
    body.kind === 'too_large'
      ? `${NOT_COMPARED}.`
      : `${digester.digest(body.kind, body.content)}.${digest('exact', body.exact)}`;
  return `2.${digester.id}.${digest('query', query)}.${bodyDigests}.${digest('headers', headers)}`;
}

/** Compares parameters with a stored fingerprint, under the secret that made it. */
export function compareParameters(
  parameters: Parameters,
  storedFingerprint: string,
  keyring: Keyring,
): 'same' | 'different' | 'unreadable' {
  const stored = partsOf(storedFingerprint);
  const isCompared = parameters.query !== undefined;
  if (!isCompared && !parameters.headers && !stored.headers) return 'same';
  const digester = keyring.digesterWithId(stored.secretId ?? '');
  if (!digester || (stored.version !== '1' && stored.version !== '2')) return 'unreadable';

  const own = partsOf(fingerprintOf(parameters, digester));
  if (stored.version === '2' && own.headers !== stored.headers) return 'different';
  if (!isCompared) return 'same';
  const sameBody =
    own.body === NOT_COMPARED ||
    stored.body === NOT_COMPARED ||
    (own.exact && stored.exact ? own.exact === stored.exact : own.body === stored.body);
  return own.query === stored.query && sameBody ? 'same' : 'different';
}

type Part = 'version' | 'secretId' | 'query' | 'body' | 'exact' | 'headers';

function partsOf(fingerprint: string): Partial<Record<Part, string>> {
  const [version, secretId, query, body, exact, headers] = fingerprint.split('.');
  return { version, secretId, query, body, exact, headers };
}

/** Besides its parameters, what tells one request without a key from another. */
export interface KeySource {
  readonly method: string;
  readonly path: string;
  /** The same write under another precondition is another request. */
  readonly preconditions?: readonly string[];
}

/** The key of a request that sent none. Its input starts as a fingerprint of version 1 does. */
export function generateKey(
  { tenantId, userId }: Caller,
  { method, path, preconditions = [] }: KeySource,
  parameters: Parameters,
  digester: Digester,
): string {
  const { secretId, query, body, exact, headers } = partsOf(fingerprintOf(parameters, digester));
  const source = [tenantId, userId, method, path, [1, secretId, query, body].join('.')];
  source.push(...preconditions);
  if (exact && parameters.body.kind !== 'multipart') source.push(exact);
  if (headers) source.push(headers);
  return `auto-${digester.digest('key', JSON.stringify(source))}`;
}

/**
 * The key to pass to another service. A retry must send the very same one, whatever has been
 * rotated or upgraded since, so it depends on no secret and must never change.
 */
export function deriveKey({ tenantId, userId, key }: ScopedKey, name: string): string {
  return hash('sha256', JSON.stringify(['onceward call', 1, tenantId, userId, key, name]));
}
