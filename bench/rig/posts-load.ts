import assert from 'node:assert/strict';
import { randomInt, randomUUID } from 'node:crypto';
import { ok } from '../../test/support/api-client.js';
import type { RedisServer } from '../../test/support/redis-server.js';
import type { EngineName, TestDatabase } from '../../test/support/test-database.js';
import { closedLoop, type Limit, type Operation } from '../load/closed-loop.js';
import { expectAnswer, requestText } from '../load/http.js';
import type { Pool } from '../load/pool.js';
import { countRows, expectRows, startCms, TITLE_AND_BODY, type CmsServer } from './cms-server.js';
import { watchPostgresCpu } from './postgres.js';
import { expectCreated, POSTS } from './posts.js';
import type { ProbeClient } from './probe-client.js';
import { prose } from './prose.js';
import { startRedis } from './redis.js';
import type { Scope } from './scope.js';
import { takeTurn, type Turn } from './turns.js';

export const CONNECTIONS = 16;
export const PAGE_ROWS = 25;

export type Request = 'read' | 'list' | 'populated list' | 'create' | 'keyed create';

const BODY_BYTES = 1000;
/** Each has about a hundred different words, which Onceward indexes for search. */
const BODIES = Array.from({ length: 500 }, () => `${prose(BODY_BYTES - 1)}.`);
const TITLE = /"title":/g;

/** A CMS on its own database, with a content type of posts. */
export interface Side {
  readonly name: string;
  readonly authorization: string;
  readonly apiKey?: string;
  readonly apiUrl: string;
  readonly pool: Pool;
  readonly probe: ProbeClient;
  readonly database: TestDatabase;
  readonly redis?: RedisServer;
  readonly table: string;
  readonly postsPath: string;
  readonly pagePath: string;
  /** The member of an answer that names an entry in a path. */
  readonly idMember: string;
  /** A create sends its values as they are, not as `{ data }`. */
  readonly takesBareValues?: boolean;
  /** A page of articles with their authors, avatars and categories, and the check of its text. */
  readonly populated?: { readonly path: string; isRight(body: string): boolean };
}

/** This build, or the one whose entry is `main`. */
export async function startOnceward(
  scope: Scope,
  engine: EngineName,
  main?: string,
): Promise<Side & CmsServer> {
  const redis = await startRedis(scope);
  const server = await startCms(scope, engine, { redis, main, fields: TITLE_AND_BODY });
  const key = { name: 'bench', roles: ['editor'] };
  const { raw_key } = (await ok(server.admin.post('/api/admin/api-keys', key))) as {
    raw_key: string;
  };
  return {
    ...server,
    apiKey: raw_key,
    apiUrl: server.cms.apiUrl,
    name: 'Onceward',
    redis,
    table: 'entries',
    postsPath: POSTS,
    pagePath: `${POSTS}?limit=${PAGE_ROWS}`,
    idMember: 'id',
  };
}

/** Sends the same requests to any side, and checks each answer. */
export class PostsLoad {
  private readonly seeded: { id: string; title: string }[] = [];
  /** What the table must hold: the rows that it had, and one for each create. */
  private rows = 0;

  private constructor(
    readonly side: Side,
    private readonly databaseCpu: () => number,
  ) {}

  /** Makes the posts that are read and listed. */
  static async seed(side: Side, count: number): Promise<PostsLoad> {
    const onPostgres = side.database.url.startsWith('postgres');
    const load = new PostsLoad(side, onPostgres ? await watchPostgresCpu(side.database) : () => 0);
    load.rows = await countRows(side, side.table);
    const idInAnswer = new RegExp(`"${side.idMember}":"?([^",]+)`);
    const create = load.creating(false);
    await closedLoop(side.pool, { connections: CONNECTIONS, count }, async (connection) => {
      const { title, answer } = await create(connection);
      load.seeded.push({ id: idInAnswer.exec(answer)?.[1] ?? '', title });
    });
    if (onPostgres) await side.database.query('analyze');
    return load;
  }

  async run(request: Request, limit: Partial<Limit>): Promise<Turn> {
    const { probe, redis, pool } = this.side;
    const operation = this.operationOf(request);
    const before = this.databaseCpu();
    const turn = await takeTurn(probe, redis, () =>
      closedLoop(pool, { connections: CONNECTIONS, ...limit }, operation),
    );
    return { ...turn, databaseCpuMicros: (this.databaseCpu() - before) / turn.count };
  }

  expectEveryCreateStored(): Promise<void> {
    return expectRows(this.side, this.side.table, this.rows);
  }

  private operationOf(request: Request): Operation {
    if (request === 'read') return this.read;
    if (request === 'populated list') return this.populatedList;
    return request === 'list' ? this.list : this.creating(request === 'keyed create');
  }

  private creating(keyed: boolean): Operation<{ title: string; answer: string }> {
    const { postsPath, authorization, apiKey, takesBareValues } = this.side;
    return async (connection) => {
      const data = { title: randomUUID(), body: BODIES[randomInt(BODIES.length)] };
      const key = keyed ? randomUUID() : undefined;
      const body = JSON.stringify(takesBareValues ? data : { data });
      const answer = await connection.send(
        requestText('POST', postsPath, { authorization, apiKey, key, body }),
      );
      expectCreated(answer, data, keyed);
      this.rows++;
      return { title: data.title, answer: answer.body };
    };
  }

  private readonly read: Operation = async (connection) => {
    const post = this.seeded[randomInt(this.seeded.length)];
    assert(post, 'There is no post to read');
    const path = `${this.side.postsPath}/${post.id}`;
    const answer = await connection.send(requestText('GET', path, this.side));
    expectAnswer(answer, 200, answer.body.includes(post.title) && answer.body.length > BODY_BYTES);
  };

  private readonly list: Operation = async (connection) => {
    const answer = await connection.send(requestText('GET', this.side.pagePath, this.side));
    const { body } = answer;
    const isPage = body.match(TITLE)?.length === PAGE_ROWS && body.length > PAGE_ROWS * BODY_BYTES;
    expectAnswer(answer, 200, isPage);
  };

  private readonly populatedList: Operation = async (connection) => {
    const { populated } = this.side;
    assert(populated, 'This side has no articles');
    const answer = await connection.send(requestText('GET', populated.path, this.side));
    expectAnswer(answer, 200, populated.isRight(answer.body));
  };
}
