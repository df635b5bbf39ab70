import { expect } from '@jest/globals';
import { ok, type ApiClient } from '../support/api-client.js';
import { eventually } from '../support/waiting.js';

export const CAPTURES = '/api/admin/request-captures';

export const addRule = (client: ApiClient, route_pattern: string, more = {}) =>
  ok(client.post(`${CAPTURES}/rules`, { route_pattern, ...more }));

/** Waits until `count` captures match the query, and gives them whole, the oldest first. */
export async function captured(client: ApiClient, query: string, count = 1): Promise<any[]> {
  const rows = await eventually(async () => {
    const { data } = await ok(client.get(`${CAPTURES}?${query}`));
    expect(data).toHaveLength(count);
    return data.reverse();
  });
  return Promise.all(rows.map(({ id }: any) => ok(client.get(`${CAPTURES}/${id}`))));
}

export const replay = (client: ApiClient, { id }: { id: string }, options?: object, key?: string) =>
  client.post(`${CAPTURES}/${id}/replay`, options, { key });
