import type { User } from '../api/types.js';
import { newKey } from '../lib/new-key.js';
import { browserStorage } from '../lib/storage.js';

const NAME = 'session';
const EXPIRED = 'session-expired';
const RENEW_AT_SHARE_OF_LIFETIME = 0.8;

/** The sign-in that every tab of this browser shares. */
export interface Tokens {
  readonly userId: string;
  readonly access: string;
  readonly refresh: string;
  /** By this browser's clock, which need not agree with the server's. */
  readonly renewAt: number;
  /** Set once a renewal has been tried. It gets that renewal's response again, should it be lost. */
  readonly retryKey?: string;
}

export interface TokenAnswer {
  readonly token: string;
  readonly refresh_token: string;
}

const listeners = new Set<() => void>();
const announce = (): void => listeners.forEach((listener) => listener());
addEventListener('storage', announce);

/** Calls `listener` when the tokens may have changed, in this tab or another. */
export function onTokensChange(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const readTokens = (): Tokens | undefined => browserStorage.read(NAME) as Tokens | undefined;

export function saveTokens(userId: User['id'], { token, refresh_token }: TokenAnswer): void {
  const renewAt = Date.now() + lifetimeMs(token) * RENEW_AT_SHARE_OF_LIFETIME;
  const tokens: Tokens = { userId, access: token, refresh: refresh_token, renewAt };
  browserStorage.write(NAME, tokens);
  browserStorage.remove(EXPIRED);
  announce();
}

export function retryKeyOf(tokens: Tokens): string {
  const retryKey = readTokens()?.retryKey ?? newKey();
  browserStorage.write(NAME, { ...tokens, retryKey });
  return retryKey;
}

/** The server has ended the session, and nobody here asked it to. */
export function expireTokens(): void {
  browserStorage.write(EXPIRED, true);
  forgetTokens();
}

export const hasSessionExpired = (): boolean => browserStorage.read(EXPIRED) === true;

export function forgetTokens(): void {
  browserStorage.remove(NAME);
  announce();
}

function lifetimeMs(jwt: string): number {
  const claims = (jwt.split('.')[1] ?? '').replaceAll('-', '+').replaceAll('_', '/');
  const { exp, iat } = JSON.parse(atob(claims)) as { exp: number; iat: number };
  // `iat` is rounded down, so up to a second has already gone.
  return (exp - iat - 1) * 1000;
}
