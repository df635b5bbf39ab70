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
export declare const DEFAULT_TENANT = 'default';
export declare const NOBODY: Owner;
/**
 * Stores and ledgers know a key by tenant, user and text alone, so whatever else sets it apart
 * goes into the user: `\x1f[1,"<user>","<scope>","<operation>","<step>"]`. A user's own HTTP key
 * keeps the bare id, unless that begins with the mark. So no two names meet.
 */
export declare function idOf(name: KeyName, key: string): ScopedKey;
/** Undoes {@link idOf}. */
export declare function keyNameOf({ tenantId, userId: stored }: Caller): KeyName;
export declare function ownerOf(id: Caller): Owner;
export declare function stepId(id: ScopedKey, step: string): ScopedKey;
/** The key that a step belongs to. Any other id stays as it is. */
export declare function withoutStep(id: ScopedKey): ScopedKey;
