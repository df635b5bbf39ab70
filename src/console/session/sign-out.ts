import { ADMIN_API, hasStatus, send } from '../api/http.js';
import { newKey } from '../lib/new-key.js';
import { browserStorage, tabStorage } from '../lib/storage.js';
import { notify } from '../ui/toasts.js';
import {
  forgetTokens,
  onTokensChange,
  readTokens,
  type TokenAnswer,
  type Tokens,
} from './tokens.js';

/** Changes with each sign-out, so that a tab that was asleep or closed learns of it too. */
const LAST_SIGN_OUT = 'last-sign-out';

const NOT_ENDED =
  'Sign-out failed on the server, so the session is still valid there. ' +
  'This browser has forgotten it.';

/** Unlike a session that expires, signing out drops what was typed: the next person may not see it. */
export function signOut(): void {
  const tokens = readTokens();
  browserStorage.write(LAST_SIGN_OUT, newKey());
  forgetTokens();
  if (tokens) endSession(tokens);
}

function endSession(tokens: Tokens): void {
  const logOut = (token: string): Promise<unknown> =>
    send(`${ADMIN_API}/auth/logout`, {
      method: 'POST',
      headers: { Authorization: `Bearer ${token}` },
    });
  logOut(tokens.access)
    .catch(async (error: unknown) => {
      if (!hasStatus(error, 401)) throw error;
      // The server's signing secret has changed, which a refresh token outlives.
      const body = { refresh_token: tokens.refresh };
      const renewed = await send<TokenAnswer>(`${ADMIN_API}/auth/refresh`, {
        method: 'POST',
        body,
      });
      return logOut(renewed.token);
    })
    .catch((error: unknown) => {
      // A refused refresh token means that the session has ended already.
      if (!hasStatus(error, 401)) notify(NOT_ENDED, 'error', () => endSession(tokens));
    });
}

function emptyTabAfterSignOut(): void {
  const last = browserStorage.read(LAST_SIGN_OUT);
  if (last === undefined || last === tabStorage.read(LAST_SIGN_OUT)) return;
  for (const name of tabStorage.names()) tabStorage.remove(name);
  tabStorage.write(LAST_SIGN_OUT, last);
}

emptyTabAfterSignOut();
onTokensChange(emptyTabAfterSignOut);
