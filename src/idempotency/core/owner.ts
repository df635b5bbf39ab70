import type { Caller, ScopedKey } from '../ports/model.js';

/** Whose key it is: a user's, a scope's, or with an empty `userId` and no scope, nobody's. */
export interface Owner extends Caller {
  readonly scope?: string;
}

/** All that a stored `userId` says about a key. */
export interface KeyName extends Owner {
  /** Keeps apart work that shares a key. An HTTP request has none. */
  readonly operation?: string;
  readonly step?: string;
}

export const DEFAULT_TENANT = 'default';
export const NOBODY: Owner = { tenantId: DEFAULT_TENANT, userId: '' };

const MARK = '\x1f';
const VERSION = 1;

/**
 * Stores and ledgers know a key by tenant, user and text alone, so whatever else sets it apart
 * goes into the user: `\x1f[1,"<user>","<scope>","<operation>","<step>"]`. A user's own HTTP key
 * keeps the bare id, unless that begins with the mark. So no two names meet.
 */
export function idOf(name: KeyName, key: string): ScopedKey {
  const { tenantId, userId, scope = '', operation = '', step = '' } = name;
  const isBare = userId !== '' && !userId.startsWith(MARK) && scope + operation + step === '';
  if (isBare) return { tenantId, userId, key };
  const parts = [VERSION, userId, scope, operation, step];
  return { tenantId, userId: MARK + JSON.stringify(parts), key };
}

/** Undoes {@link idOf}. */
export function keyNameOf({ tenantId, userId: stored }: Caller): KeyName {
  if (!stored.startsWith(`${MARK}[${VERSION},`)) return { tenantId, userId: stored };
  const [, userId = '', scope, operation, step] = JSON.parse(stored.slice(1)) as string[];
  return {
    tenantId,
    userId,
    ...(scope && { scope }),
    ...(operation && { operation }),
    ...(step && { step }),
  };
}

export function ownerOf(id: Caller): Owner {
  const { tenantId, userId, scope } = keyNameOf(id);
  return scope === undefined ? { tenantId, userId } : { tenantId, userId, scope };
}

export function stepId(id: ScopedKey, step: string): ScopedKey {
  const { tenantId, userId, scope, operation } = keyNameOf(id);
  return idOf({ tenantId, userId, scope, operation, step }, id.key);
}

/** The key that a step belongs to. Any other id stays as it is. */
export function withoutStep(id: ScopedKey): ScopedKey {
  return idOf({ ...keyNameOf(id), step: undefined }, id.key);
}

/** What the stored `userId` of each of a key's steps starts with, and no other does. */
export function stepPrefixOf(id: ScopedKey): string {
  const { userId, scope = '', operation = '' } = keyNameOf(id);
  return MARK + JSON.stringify([VERSION, userId, scope, operation, '']).slice(0, -'""]'.length);
}

/** Selects a key's receipt together with those of its steps. */
export function withSteps(id: ScopedKey): ScopedKey & { stepPrefix: string } {
  return { tenantId: id.tenantId, userId: id.userId, key: id.key, stepPrefix: stepPrefixOf(id) };
}
