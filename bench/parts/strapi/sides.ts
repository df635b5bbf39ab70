import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { endWithThisProcess } from '../../../test/support/child-process.js';
import { requireCondaNode } from '../../../test/support/conda-packages.js';
import { freePort } from '../../../test/support/network.js';
import type { RedisServer } from '../../../test/support/redis-server.js';
import type { TestDatabase } from '../../../test/support/test-database.js';
import { Pool } from '../../load/pool.js';
import { startCms, startDatabase, TITLE_AND_BODY } from '../../rig/cms-server.js';
import { fromRoot } from '../../rig/paths.js';
import { POSTS } from '../../rig/posts.js';
import { ProbeClient } from '../../rig/probe-client.js';
import { startRedis } from '../../rig/redis.js';
import type { Scope } from '../../rig/scope.js';

export const PAGE_ROWS = 25;

const BOOT_TIMEOUT_MS = 300_000;

/** A CMS on its own PostgreSQL, with a content type of posts. Both take `{ data }` for a create. */
export interface Side {
  readonly name: string;
  readonly authorization: string;
  readonly pool: Pool;
  readonly probe: ProbeClient;
  readonly database: TestDatabase;
  readonly redis?: RedisServer;
  readonly table: string;
  readonly postsPath: string;
  readonly pagePath: string;
  /** The member of an answer that names an entry in a path. */
  readonly idMember: string;
}

export async function startOnceward(scope: Scope): Promise<Side> {
  const redis = await startRedis(scope);
  return {
    ...(await startCms(scope, 'postgres', { redis, fields: TITLE_AND_BODY })),
    name: 'Onceward',
    redis,
    table: 'entries',
    postsPath: POSTS,
    pagePath: `${POSTS}?limit=${PAGE_ROWS}`,
    idMember: 'id',
  };
}

export async function startStrapi(scope: Scope): Promise<Side> {
  const database = await startDatabase(scope, 'postgres');
  const probe = scope.own(await ProbeClient.start());
  const port = await freePort();
  const child = fork('server.js', {
    cwd: fromRoot('bench/strapi'),
    execPath: requireCondaNode(22),
    execArgv: probe.nodeArgs,
    env: {
      NODE_ENV: 'production',
      STRAPI_TELEMETRY_DISABLED: 'true',
      PORT: String(port),
      DATABASE_URL: database.url,
      SECRET: randomUUID(),
      ...probe.env,
    },
    stdio: ['ignore', 'ignore', process.stderr, 'ipc'],
  });
  endWithThisProcess(child);
  const exited = once(child, 'exit');
  scope.own({ stop: () => child.kill('SIGKILL') && exited });

  const started = once(child, 'message', { signal: AbortSignal.timeout(BOOT_TIMEOUT_MS) });
  const [token] = (await Promise.race([started, exited])) as unknown[];
  assert(typeof token === 'string', 'Strapi did not start');
  return {
    name: 'Strapi',
    authorization: `Bearer ${token}`,
    pool: scope.own(new Pool(`http://127.0.0.1:${port}`)),
    probe,
    database,
    table: 'posts',
    postsPath: '/api/posts',
    pagePath: `/api/posts?pagination[pageSize]=${PAGE_ROWS}&pagination[withCount]=false`,
    idMember: 'documentId',
  };
}
