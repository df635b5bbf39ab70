import assert from 'node:assert/strict';
import type { EngineName } from '../../../test/support/test-database.js';
import type { Options } from '../../options.js';
import { print, progress } from '../../report/output.js';
import { judge, type Target } from '../../report/targets.js';
import { ENGINE_LABELS, startCms } from '../../rig/cms-server.js';
import { compareWithPeer, startPeer } from '../../rig/peer-cms.js';
import { PAGE_ROWS, startOnceward, type Side } from '../../rig/posts-load.js';
import { Scope } from '../../rig/scope.js';
import { isPopulated, pagePath, seedOnceward, seedPayload } from './magazine.js';

const ARTICLES = 500;
const LARGE_PAGE_ROWS = 200;
const COUNT_QUERIES = new URL('count-queries.mjs', import.meta.url).href;

const isRight = (body: string): boolean => isPopulated(body, PAGE_ROWS);

export async function payload(options: Options): Promise<Target[]> {
  const targets = await Scope.run(async (scope) => {
    progress('payload: starting');
    const ours = await startOnceward(scope, 'postgres');
    const theirs = await startPayload(scope);
    const articles = options.quick ? PAGE_ROWS : ARTICLES;
    await seedOnceward(ours, articles);
    await seedPayload(theirs, articles);
    const sides = { ours: { ...ours, populated: { path: pagePath(PAGE_ROWS), isRight } }, theirs };
    print(
      `A populated list has ${PAGE_ROWS} of ${articles} articles, with author, avatar and categories.`,
    );
    return compareWithPeer(options, sides, { create: 2, read: 4, list: 3, populated: 3 });
  });
  for (const engine of options.engines) {
    targets.push(await Scope.run((scope) => compareQueries(scope, engine)));
  }
  return targets;
}

async function startPayload(scope: Scope): Promise<Side> {
  // Without this, it dials port 3000 for the reloads of Next.js.
  const server = await startPeer(scope, 'Payload', { DISABLE_PAYLOAD_HMR: 'true' });
  const page = `limit=${PAGE_ROWS}&pagination=false`;
  return {
    ...server,
    authorization: `users API-Key ${server.token}`,
    table: 'posts',
    postsPath: '/api/posts',
    pagePath: `/api/posts?${page}`,
    idMember: 'id',
    takesBareValues: true,
    populated: { path: `/api/article?${page}&depth=2`, isRight },
  };
}

async function compareQueries(scope: Scope, engine: EngineName): Promise<Target> {
  const label = ENGINE_LABELS[engine];
  progress(`payload: counting queries on ${label}`);
  const server = await startCms(scope, engine, { nodeArgs: ['--import', COUNT_QUERIES] });
  await seedOnceward(server, LARGE_PAGE_ROWS);

  /** The fewest of several requests, since timers ask the database too. */
  async function queriesFor(rows: number): Promise<number> {
    const totals: number[] = [];
    while (totals.length < 10) {
      const { text, headers } = await server.admin.get(pagePath(rows));
      assert(isPopulated(text, rows), `A page of ${rows} is not populated: ${text.slice(0, 400)}`);
      totals.push(Number(headers['x-queries']));
    }
    return Math.min(...totals.slice(1).map((total, at) => total - (totals[at] ?? 0)));
  }
  const [small, large] = [await queriesFor(PAGE_ROWS), await queriesFor(LARGE_PAGE_ROWS)];
  print(
    `${label}: a populated list takes ${small} queries for ${PAGE_ROWS} rows, and ${large} for ${LARGE_PAGE_ROWS}.`,
  );
  const name = `Queries of a populated list, ${LARGE_PAGE_ROWS} ÷ ${PAGE_ROWS} rows, ${label}`;
  return judge(name, large / small, { is: '=', limit: 1 });
}
