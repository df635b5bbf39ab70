import { newKey } from '../lib/new-key.js';
import { freshTokens, renewTokens } from '../session/token-renewal.js';
import { readTokens, type Tokens } from '../session/tokens.js';
import { notify } from '../ui/toasts.js';
import { AttemptKeeper } from './attempts.js';
import { ADMIN_API, ApiError, hasStatus, send, unlessNotFound, type Exchange } from './http.js';

export interface ApiRequest extends Exchange {
  /** The tenant that a super admin acts in, when it isn't their own. */
  readonly tenant?: string;
  /** Marks a POST that does no harm when it runs twice, as is true of every PUT and DELETE. */
  readonly repeatable?: boolean;
  /** Replaces `send`, for a request or a response that is not JSON. */
  readonly via?: (path: string, exchange: Exchange) => Promise<unknown>;
}

export type Api = <Answer = undefined>(path: string, request?: ApiRequest) => Promise<Answer>;

/** Calls the Admin API as the signed-in user. A write that brings no key is given one. */
export function callApi<Answer = undefined>(
  path: string,
  request: ApiRequest = {},
): Promise<Answer> {
  const { method = 'GET', headers, repeatable = method !== 'POST' } = request;
  if (method === 'GET' || headers?.['Idempotency-Key']) return signedIn(path, request);
  return repeatable ? withNewKey(path, request) : runOnce(path, request);
}

/** A key that the server generated would mistake a change back to an earlier value for a retry. */
async function withNewKey<Answer>(path: string, request: ApiRequest): Promise<Answer> {
  try {
    const headers = { ...request.headers, 'Idempotency-Key': newKey() };
    return await signedIn(path, { ...request, headers });
  } catch (error) {
    // Nothing ran, and an admin must be able to revoke access while the store is down.
    const isStoreDown = error instanceof ApiError && error.keyRefusal === 'store_unavailable';
    if (isStoreDown) return signedIn(path, request);
    throw error;
  }
}

/** When the response is lost, the same request from this tab is sent under the same key. */
function runOnce<Answer>(path: string, request: ApiRequest): Promise<Answer> {
  const attempts = new AttemptKeeper(`post.${readTokens()?.userId}.${request.tenant}.${path}`);
  const onReplay = (): void =>
    notify('Your earlier attempt had gone through, so it was not repeated.', 'warning');
  const api: Api = (_, keyed) => signedIn(path, { ...keyed, onReplay });
  return attempts.send(api, { ...request, path }, undefined);
}

/** Renews the token where needed. A delete that finds nothing has succeeded. */
async function signedIn<Answer>(path: string, request: ApiRequest): Promise<Answer> {
  const { tenant, via = send, ...exchange } = request;
  const attempt = ({ access }: Tokens): Promise<Answer> =>
    via(ADMIN_API + path, {
      ...exchange,
      headers: {
        ...exchange.headers,
        Authorization: `Bearer ${access}`,
        ...(tenant && { 'X-Tenant-ID': tenant }),
      },
      // An earlier attempt, whose response was lost, or somebody else may have deleted it.
    }).catch(exchange.method === 'DELETE' ? unlessNotFound : undefined) as Promise<Answer>;

  const tokens = await freshTokens();
  try {
    return await attempt(tokens);
  } catch (error) {
    if (!hasStatus(error, 401)) throw error;
    return attempt(await renewTokens(tokens));
  }
}

/** A path whose interpolated parts are URL-encoded. */
export const route = (parts: TemplateStringsArray, ...values: string[]): string =>
  String.raw(parts, ...values.map(encodeURIComponent));
