import type { Options } from '../options.js';
import { progress } from '../report/output.js';
import type { Target } from '../report/targets.js';
import { compareWithPeer, startPeer } from '../rig/peer-cms.js';
import { PAGE_ROWS, startOnceward, type Side } from '../rig/posts-load.js';
import { Scope } from '../rig/scope.js';

export function strapi(options: Options): Promise<Target[]> {
  return Scope.run(async (scope) => {
    progress('strapi: starting');
    const sides = {
      ours: await startOnceward(scope, 'postgres'),
      theirs: await startStrapi(scope),
    };
    return compareWithPeer(options, sides, { create: 4, read: 9, list: 6, keyed: 0.8 });
  });
}

async function startStrapi(scope: Scope): Promise<Side> {
  const server = await startPeer(scope, 'Strapi', { STRAPI_TELEMETRY_DISABLED: 'true' });
  return {
    ...server,
    authorization: `Bearer ${server.token}`,
    table: 'posts',
    postsPath: '/api/posts',
    pagePath: `/api/posts?pagination[pageSize]=${PAGE_ROWS}&pagination[withCount]=false`,
    idMember: 'documentId',
  };
}
