import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { endWithThisProcess } from '../../../test/support/child-process.js';
import { requireCondaNode } from '../../../test/support/conda-packages.js';
import { freePort } from '../../../test/support/network.js';
import { Pool } from '../../load/pool.js';
import { startDatabase } from '../../rig/cms-server.js';
import { fromRoot } from '../../rig/paths.js';
import { PAGE_ROWS, type Side } from '../../rig/posts-load.js';
import { ProbeClient } from '../../rig/probe-client.js';
import type { Scope } from '../../rig/scope.js';

const BOOT_TIMEOUT_MS = 300_000;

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
