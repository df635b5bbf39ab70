import { ADMIN_API, ApiError, hasStatus, send } from '../api/http.js';
import {
  expireTokens,
  onTokensChange,
  readTokens,
  retryKeyOf,
  saveTokens,
  type TokenAnswer,
  type Tokens,
} from './tokens.js';

/** How long a tab whose refresh token was refused waits to hear that another tab spent it. */
const RIVAL_TAB_GRACE_MS = 3000;

let renewal: Promise<void> | undefined;

const sessionEnded = (): ApiError =>
  new ApiError(401, { error: 'Your session has ended. Sign in again.' });

/** The current tokens, renewed first if they are about to expire. */
export async function freshTokens(): Promise<Tokens> {
  const tokens = readTokens();
  if (!tokens) throw sessionEnded();
  return Date.now() < tokens.renewAt ? tokens : renewTokens(tokens);
}

/** A refresh token is spent on use, so all requests of a tab, and all tabs, share one renewal. */
export async function renewTokens(stale: Tokens): Promise<Tokens> {
  renewal ??= oneTabAtATime(() => spend(stale)).finally(() => (renewal = undefined));
  await renewal;
  const tokens = readTokens();
  if (tokens?.userId !== stale.userId) throw sessionEnded();
  return tokens;
}

async function oneTabAtATime(work: () => Promise<void>): Promise<void> {
  // Plain-http origins have no locks. There, the tab that loses the race adopts the winner's tokens.
  await ('locks' in navigator ? navigator.locks.request('onceward.renewal', work) : work());
}

async function spend(stale: Tokens): Promise<void> {
  if (!isCurrent(stale)) return;
  try {
    const answer = await send<TokenAnswer>(`${ADMIN_API}/auth/refresh`, {
      method: 'POST',
      body: { refresh_token: stale.refresh, retry_key: retryKeyOf(stale) },
    });
    if (isCurrent(stale)) saveTokens(stale.userId, answer);
  } catch (error) {
    if (!hasStatus(error, 401)) throw error;
    await replacementOf(stale);
    if (isCurrent(stale)) expireTokens();
  }
}

const isCurrent = (tokens: Tokens): boolean => readTokens()?.refresh === tokens.refresh;

function replacementOf(stale: Tokens): Promise<void> {
  return new Promise((resolve) => {
    const finish = (): void => {
      stopListening();
      resolve();
    };
    const check = (): void => {
      if (!isCurrent(stale)) finish();
    };
    const stopListening = onTokensChange(check);
    setTimeout(finish, RIVAL_TAB_GRACE_MS);
    check();
  });
}
