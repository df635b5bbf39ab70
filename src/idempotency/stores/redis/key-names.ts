import type { ScopedKey } from '../../ports/model.js';
import { escapeText, unescapeText } from './escaping.js';

export const DEFAULT_KEYSPACE = 'idem';

/** `further` is Redis's name for the index of qualified members. */
const INDEXES = ['created', 'running', 'queue', 'early', 'further'];

/**
 * Names one tenant's Redis keys. They share a hash tag, so a script may use them together on a
 * Cluster. A record is named by its `member`, which is also what the indexes hold: the bare key
 * for the first user who sends it, and for any other the key qualified by a space and the user.
 */
export class KeyNames {
  /** The first `KEYS` of every script. */
  readonly indexes: readonly string[];
  private readonly prefix: string;

  constructor(keyspace: string, tenantId: string) {
    // An empty hash tag is no hash tag, and no escaped text is a lone `%`.
    this.prefix = `${keyspace}:{${escapeText(tenantId) || '%'}}:`;
    this.indexes = INDEXES.map((index) => this.prefix + index);
  }

  record(member: string): string {
    return `${this.prefix}k:${member}`;
  }

  /** The two names that the key's record may have. */
  ofKey({ key, userId }: ScopedKey): [bare: string, qualified: string] {
    const bare = this.record(escapeText(key));
    return [bare, `${bare} ${escapeText(userId)}`];
  }
}

export function keyOfMember(member: string): string {
  return unescapeText(member.split(' ', 1).join(''));
}
