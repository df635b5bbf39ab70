import { expect } from '@jest/globals';
import { field, TestType } from '../content/support.js';
import { ok, type ApiClient } from '../support/api-client.js';
import { eventually } from '../support/waiting.js';

export const CACHE = '/api/admin/cache';
export const PUBLIC = { public_read: true };
export const TITLE = [field('title')];

export const publicType = (root: ApiClient, more: object[] = [], options = {}) =>
  TestType.define(root, [...TITLE, ...more], { ...PUBLIC, ...options });

export const statsOf = (admin: ApiClient) => ok(admin.get(`${CACHE}/stats`));

export const outcomeOf = async (reader: ApiClient, url: string) =>
  (await reader.get(url)).headers['x-cache'];

/** Reads until the answer comes from the cache. */
export const warm = (reader: ApiClient, url: string) =>
  eventually(async () => expect(await outcomeOf(reader, url)).toBe('HIT'));

export const titlesAt = async (reader: ApiClient, url: string) =>
  (await ok(reader.get(url))).map(({ data }: any) => data.title);

export async function newTenant(root: ApiClient, slug: string) {
  const { id } = await ok(root.post('/api/admin/tenants', { slug, name: slug }));
  return { path: `/api/admin/tenants/${id}`, admin: root.inTenant(slug) };
}
