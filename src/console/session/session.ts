import { useSyncExternalStore } from 'react';
import { ADMIN_API, send } from '../api/http.js';
import type { User } from '../api/types.js';
import { onTokensChange, readTokens, saveTokens, type TokenAnswer } from './tokens.js';

export const useSignedInUserId = (): string | undefined =>
  useSyncExternalStore(onTokensChange, () => readTokens()?.userId);

export async function signIn(email: string, password: string): Promise<void> {
  const answer = await send<TokenAnswer & { user: User }>(`${ADMIN_API}/auth/login`, {
    method: 'POST',
    body: { email, password },
  });
  saveTokens(answer.user.id, answer);
}
