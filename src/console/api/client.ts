import { freshTokens, renewTokens } from '../session/token-renewal.js';
import type { Tokens } from '../session/tokens.js';
import { ADMIN_API, hasStatus, send, type Exchange } from './http.js';

export interface ApiRequest extends Exchange {
  /** The tenant that a super admin acts in, when it isn't their own. */
  readonly tenant?: string;
}

export type Api = <Answer = undefined>(path: string, request?: ApiRequest) => Promise<Answer>;

/** Calls the Admin API as the signed-in user, and renews their token where needed. */
export async function callApi<Answer = undefined>(
  path: string,
  { tenant, ...exchange }: ApiRequest = {},
): Promise<Answer> {
  const attempt = ({ access }: Tokens): Promise<Answer> =>
    send<Answer>(ADMIN_API + path, {
      ...exchange,
      headers: {
        ...exchange.headers,
        Authorization: `Bearer ${access}`,
        ...(tenant && { 'X-Tenant-ID': tenant }),
      },
    });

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
