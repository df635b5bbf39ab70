import { ok } from '../../../test/support/api-client.js';
import type { EngineName } from '../../../test/support/test-database.js';
import { POST_TYPE, startCms, type CmsServer, type CmsSetup } from '../../rig/cms-server.js';
import { newPost, POSTS } from '../../rig/posts.js';
import type { Scope } from '../../rig/scope.js';

/** A CMS whose posts can be read with no sign-in. */
export async function startSite(
  scope: Scope,
  engine: EngineName,
  posts: number,
  setup: CmsSetup,
): Promise<CmsServer> {
  const server = await startCms(scope, engine, setup);
  await ok(server.admin.post('/api/admin/schemas', { ...POST_TYPE, public_read: true }));
  const items = Array.from({ length: posts }, () => newPost());
  await ok(server.admin.post(`${POSTS}/bulk`, { items }));
  return server;
}

export const anonymousRead = (path: string): string =>
  `GET ${path} HTTP/1.1\r\nHost: bench\r\n\r\n`;
