/**
 * Which of a user's access tokens are refused before they expire. It is kept on the user's row,
 * which every request reads anyway.
 */
export interface Revocations {
  readonly version: 1;
  /** Tokens that were issued in an earlier generation are refused. */
  readonly generation: number;
  /** The session that began this generation, whose earlier tokens still work. */
  readonly spared?: string;
  /** Sessions that were ended, and when the last of their tokens expires, in milliseconds. */
  readonly ended: Readonly<Record<string, number>>;
}

export const NO_REVOCATIONS: Revocations = { version: 1, generation: 0, ended: {} };

/** Beyond this, all access tokens go instead. The other sessions carry on by their refresh tokens. */
export const MOST_ENDED = 1_000;

export function isRevoked(
  { generation, spared, ended }: Revocations,
  token: { readonly sessionId: string; readonly generation: number },
): boolean {
  if (Object.hasOwn(ended, token.sessionId)) return true;
  return token.generation < generation && token.sessionId !== spared;
}

export function revokeOne(before: Revocations, sessionId: string, until: number): Revocations {
  const ended = Object.entries(before.ended).filter(([, time]) => time > Date.now());
  if (ended.length >= MOST_ENDED) return revokeAll(before);
  return { ...before, ended: { ...Object.fromEntries(ended), [sessionId]: until } };
}

export function revokeAll({ generation, ended }: Revocations, spared?: string): Revocations {
  // A replica may not yet have heard that the session that asks has itself been ended.
  const isLive = spared !== undefined && !Object.hasOwn(ended, spared);
  return { ...NO_REVOCATIONS, generation: generation + 1, spared: isLive ? spared : undefined };
}
