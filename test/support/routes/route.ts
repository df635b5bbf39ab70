import type { ApiClient } from '../api-client.js';
import { multipart, type Part } from '../multipart.js';
import type { Tenant } from './tenant.js';

export const ROLES = ['viewer', 'editor', 'admin', 'super_admin'] as const;

export type Role = (typeof ROLES)[number];

/** What a good request to a route carries. Values in `params` and `query` are already URL-encoded. */
export interface Call {
  params?: Record<string, string>;
  query?: Record<string, string>;
  headers?: Record<string, string>;
  body?: unknown;
  /** Sent as a multipart body. */
  form?: Part[];
  /** Resolves once the work that the request started in the background is over. */
  settled?: () => Promise<unknown>;
}

export interface Route {
  /** As Express has it, such as `GET /api/admin/users/:id`. */
  name: string;
  /** The least role that may use it. */
  access: Role | 'public';
  /** What a good request gets. */
  status: number;
  /** What an admin of another tenant gets for it, if that is neither `status` nor a matter of role. */
  outsider?: number;
  /** Makes whatever one good request needs, afresh if the request uses it up. */
  call?: (tenant: Tenant) => Call | Promise<Call>;
}

export async function prepare(route: Route, tenant: Tenant): Promise<Call> {
  return (await route.call?.(tenant)) ?? {};
}

export function targetOf({ name }: Route, { params = {}, query = {} }: Call) {
  const [method, pattern] = name.replace(/^ALL/, 'GET').split(' ') as [string, string];
  const path = pattern.replace(/:(\w+)|\{\*(\w+)\}/g, (_, one, rest) => params[one ?? rest]!);
  const search = Object.entries(query).map((pair) => pair.join('='));
  return { method, path: search.length > 0 ? `${path}?${search.join('&')}` : path };
}

export async function send(client: ApiClient, route: Route, call: Call) {
  const { method, path } = targetOf(route, call);
  const { body, headers } = call.form ? multipart(...call.form) : { body: call.body, headers: {} };
  const answer = await client.send(method, path, body, {
    headers: { ...headers, ...call.headers },
  });
  await call.settled?.();
  return answer;
}
