import { useSyncExternalStore } from 'react';
import { ADMIN_API, send } from '../api/http.js';
import type { User } from '../api/types.js';
import { tabStorage } from '../lib/storage.js';
import {
  forgetTokens,
  onTokensChange,
  readTokens,
  saveTokens,
  type TokenAnswer,
} from './tokens.js';

export const useSignedInUserId = (): string | undefined =>
  useSyncExternalStore(onTokensChange, () => readTokens()?.userId);

export async function signIn(email: string, password: string): Promise<void> {
  const answer = await send<TokenAnswer & { user: User }>(`${ADMIN_API}/auth/login`, {
    method: 'POST',
    body: { email, password },
  });
  saveTokens(answer.user.id, answer);
}

/** Unlike a session that expires, signing out drops what was typed: the next person may not see it. */
export function signOut(): void {
  const tokens = readTokens();
  tabStorage.removeWhere(() => true);
  forgetTokens();
  if (!tokens) return;
  send(`${ADMIN_API}/auth/logout`, {
    method: 'POST',
    headers: { Authorization: `Bearer ${tokens.access}` },
    body: { refresh_token: tokens.refresh },
  }).catch(() => {
    // This browser has forgotten the token either way, and it expires by itself.
  });
}
