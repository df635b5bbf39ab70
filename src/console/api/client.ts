import { newKey } from '../lib/new-key.js';
import { freshTokens, renewTokens } from '../session/token-renewal.js';
import type { Tokens } from '../session/tokens.js';
import { ADMIN_API, hasStatus, send, unlessNotFound, type Exchange } from './http.js';

export interface ApiRequest extends Exchange {
  /** The tenant that a super admin acts in, when it isn't their own. */
  readonly tenant?: string;
  /** Sends it in place of `send`, where the body or the answer is no JSON. */
  readonly via?: (path: string, exchange: Exchange) => Promise<unknown>;
}

export type Api = <Answer = undefined>(path: string, request?: ApiRequest) => Promise<Answer>;

/** Calls the Admin API as the signed-in user. A write that brings no key gets a new one. */
export async function callApi<Answer = undefined>(
  path: string,
  request: ApiRequest = {},
): Promise<Answer> {
  const { method = 'GET', headers } = request;
  if (method === 'GET' || headers?.['Idempotency-Key']) return signedIn(path, request);
  try {
    // A key that the server generated would take a change back to an earlier value for a retry.
    const keyed = { ...headers, 'Idempotency-Key': newKey() };
    return await signedIn(path, { ...request, headers: keyed });
  } catch (error) {
    // Nothing ran, and an admin must be able to revoke access while the store is away.
    if (isStoreAway(error)) return signedIn(path, request);
    throw error;
  }
}

const isStoreAway = (error: unknown): boolean =>
  hasStatus(error, 503) && error.headers.get('Idempotency-Error') === 'store_unavailable';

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
      // An earlier attempt, whose answer was lost, or somebody else may have deleted it.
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
