import assert from 'node:assert/strict';
import { ok, type ApiClient } from '../../test/support/api-client.js';
import { CmsProcess } from '../../test/support/cms-process.js';
import type { RedisServer } from '../../test/support/redis-server.js';
import {
  DatabaseHost,
  type EngineName,
  type TestDatabase,
} from '../../test/support/test-database.js';
import { Pool } from '../load/pool.js';
import { expectStore } from './orders-app.js';
import { ProbeClient } from './probe-client.js';
import type { Scope } from './scope.js';

export const ENGINE_LABELS: Record<EngineName, string> = {
  sqlite: 'SQLite',
  postgres: 'PostgreSQL',
};

export const TITLE_AND_BODY = [
  { name: 'title', field_type: 'text', required: true },
  { name: 'body', field_type: 'rich_text' },
];

export const POST_TYPE = {
  name: 'post',
  fields: [...TITLE_AND_BODY, { name: 'series', field_type: 'text', indexed: true }],
};

/** The built CMS with its default settings, the content type `post` and a signed-in editor. */
export interface CmsServer {
  readonly cms: CmsProcess;
  readonly admin: ApiClient;
  readonly adminUrl: string;
  /** The editor's. */
  readonly authorization: string;
  /** To the Content API. */
  readonly pool: Pool;
  readonly probe: ProbeClient;
  readonly database: TestDatabase;
}

export interface CmsSetup {
  /** Without one, the memory store. */
  readonly redis?: RedisServer;
  /** Another build's entry, such as the baseline's. */
  readonly main?: string;
  /** In place of those of `POST_TYPE`. */
  readonly fields?: readonly object[];
  readonly env?: Record<string, string>;
  readonly nodeArgs?: readonly string[];
}

/** An empty database that flushes each commit to disk. */
export async function startDatabase(scope: Scope, engine: EngineName): Promise<TestDatabase> {
  return scope.own(await DatabaseHost.start(engine, { durable: true })).create();
}

export async function startCms(
  scope: Scope,
  engine: EngineName,
  { redis, main, fields = POST_TYPE.fields, env, nodeArgs = [] }: CmsSetup = {},
): Promise<CmsServer> {
  const database = await startDatabase(scope, engine);
  const probe = scope.own(await ProbeClient.start());
  const settings = { DATABASE_URL: database.url, REDIS_URL: redis?.url, JWT_EXPIRY_SECS: '86400' };
  const options = {
    main,
    nodeArgs: [...probe.nodeArgs, ...nodeArgs],
    env: { ...settings, ...probe.env, ...env },
  };
  const cms = scope.own(await CmsProcess.launch(options));
  await cms.ready();

  const admin = await cms.setUp();
  await expectStore(admin, redis ? 'redis' : 'memory');
  await ok(admin.post('/api/admin/schemas', { ...POST_TYPE, fields }));
  const { authorization = '' } = (await cms.addUser(admin, 'editor')).headers;
  return {
    cms,
    admin,
    adminUrl: cms.adminUrl,
    authorization,
    probe,
    database,
    pool: scope.own(new Pool(cms.apiUrl)),
  };
}

export async function countRows(
  { database }: Pick<CmsServer, 'database'>,
  table: string,
): Promise<number> {
  const [row] = (await database.query(`select count(*) as total from ${table}`)) as {
    total: unknown;
  }[];
  return Number(row?.total);
}

export async function expectRows(
  server: Pick<CmsServer, 'database'>,
  table: string,
  wanted: number,
): Promise<void> {
  const rows = await countRows(server, table);
  assert(rows === wanted, `The table ${table} has ${rows} rows, but the answers say ${wanted}`);
}
