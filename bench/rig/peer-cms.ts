import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { endWithThisProcess } from '../../test/support/child-process.js';
import { requireCondaNode } from '../../test/support/conda-packages.js';
import { freePort } from '../../test/support/network.js';
import { Pool } from '../load/pool.js';
import type { Options } from '../options.js';
import { number, print, printTable, spread } from '../report/output.js';
import { mean, pluck, ratios } from '../report/statistics.js';
import { judge, type Target } from '../report/targets.js';
import { startDatabase } from './cms-server.js';
import { fromRoot } from './paths.js';
import { CONNECTIONS, PAGE_ROWS, PostsLoad, type Request, type Side } from './posts-load.js';
import { ProbeClient } from './probe-client.js';
import { profile } from './profile.js';
import { planOf, warmUp } from './rounds.js';
import type { Scope } from './scope.js';
import { describeRounds, inRounds, type Turn } from './turns.js';

const BOOT_TIMEOUT_MS = 300_000;
const USUAL_PLAN = { rounds: 8, seconds: 0.3 };
const SEEDED_POSTS = 1000;

type PeerServer = Pick<Side, 'name' | 'apiUrl' | 'pool' | 'probe' | 'database'> & { token: string };

/** Runs `server.js` of the peer's folder on Node 22. It reports its API token once it listens. */
export async function startPeer(
  scope: Scope,
  name: string,
  env: Record<string, string>,
): Promise<PeerServer> {
  const database = await startDatabase(scope, 'postgres');
  const probe = scope.own(await ProbeClient.start());
  const port = await freePort();
  const child = fork('server.js', {
    cwd: fromRoot(`bench/${name.toLowerCase()}`),
    execPath: requireCondaNode(22),
    execArgv: probe.nodeArgs,
    env: {
      NODE_ENV: 'production',
      PORT: String(port),
      DATABASE_URL: database.url,
      SECRET: randomUUID(),
      ...probe.env,
      ...env,
    },
    stdio: ['ignore', 'ignore', process.stderr, 'ipc'],
  });
  endWithThisProcess(child);
  const exited = once(child, 'exit');
  scope.own({ stop: () => child.kill('SIGKILL') && exited });

  const started = once(child, 'message', { signal: AbortSignal.timeout(BOOT_TIMEOUT_MS) });
  const [token] = (await Promise.race([started, exited])) as unknown[];
  assert(typeof token === 'string', `${name} did not start`);
  const apiUrl = `http://127.0.0.1:${port}`;
  return { name, token, apiUrl, pool: scope.own(new Pool(apiUrl)), probe, database };
}

/** The least ratio to the peer's rate for each kind of request. */
export interface Goals {
  readonly read: number;
  readonly list: number;
  readonly create: number;
  /** Our keyed creates against our unkeyed ones. */
  readonly keyed?: number;
  /** Both sides must have the magazine. */
  readonly populated?: number;
}

/** One side under one kind of request, with its turns added up by round. */
interface Lane {
  readonly load: PostsLoad;
  readonly request: Request;
  turns: Turn[];
}

/** Puts the same load on Onceward and on a peer, by turns. */
export async function compareWithPeer(
  options: Options,
  sides: { ours: Side; theirs: Side },
  goals: Goals,
): Promise<Target[]> {
  const peer = sides.theirs.name;
  const posts = options.quick ? 2 * PAGE_ROWS : SEEDED_POSTS;
  const ours = await PostsLoad.seed(sides.ours, posts);
  const theirs = await PostsLoad.seed(sides.theirs, posts);
  const lane = (load: PostsLoad, request: Request): Lane => ({ load, request, turns: [] });
  const both = (request: Request): [Lane, Lane] => [lane(ours, request), lane(theirs, request)];
  const [reads, lists, pages, creates] = [
    both('read'),
    both('list'),
    both('populated list'),
    both('create'),
  ];
  const keyed = lane(ours, 'keyed create');
  // Creates come last, so that both sides read from tables of one size.
  const groups = [reads, lists, ...(goals.populated ? [pages] : []), [keyed, ...creates]];
  for (const lanes of groups) await measure(peer.toLowerCase(), lanes, options);
  for (const load of [ours, theirs]) await load.expectEveryCreateStored();

  print(
    `Posts with a title and a 1 KB body, ${number(posts)} of them for reads and lists, over ` +
      `${CONNECTIONS} connections, in ${describeRounds(planOf(options, USUAL_PLAN))}. Each side ` +
      'has its own PostgreSQL with durable commits. CPU is the mean for a request.',
  );
  printLanes(groups.flat());
  return [
    compare(`Keyed creates a second ÷ ${peer}'s unkeyed`, keyed, creates[1], goals.create),
    compare(`Reads of one entry a second ÷ ${peer}'s`, ...reads, goals.read),
    compare(`Lists of ${PAGE_ROWS} a second ÷ ${peer}'s`, ...lists, goals.list),
    compare(`Populated lists of ${PAGE_ROWS} a second ÷ ${peer}'s`, ...pages, goals.populated),
    compare(
      'Keyed ÷ unkeyed creates a second, PostgreSQL with Redis',
      keyed,
      creates[0],
      goals.keyed,
    ),
  ].flat();
}

async function measure(part: string, lanes: readonly Lane[], options: Options): Promise<void> {
  const label = `${part}, ${lanes.at(-1)?.request ?? ''}`;
  const plan = planOf(options, USUAL_PLAN);
  const run = ({ load, request }: Lane, seconds = plan.seconds): Promise<Turn> =>
    load.run(request, { seconds });
  await warmUp(label, options.warmUpSeconds, lanes, run);
  const turns = await inRounds(label, plan.rounds, lanes, run);
  for (const [index, lane] of lanes.entries()) {
    lane.turns = turns[index] ?? [];
    const { name, probe } = lane.load.side;
    const file = `${part}-${name.toLowerCase()}-${lane.request.replace(' ', '-')}`;
    if (name === 'Onceward') await profile(options, file, probe, (seconds) => run(lane, seconds));
  }
}

function printLanes(lanes: readonly Lane[]): void {
  printTable(
    ['Request', 'Side', 'A second', 'p99, ms', 'Server, µs', 'PostgreSQL, µs', 'Redis, µs'],
    lanes.map(({ load, request, turns }) => [
      request,
      load.side.name,
      spread(pluck(turns, 'perSecond')),
      spread(pluck(turns, 'p99Ms'), 1),
      number(mean(pluck(turns, 'cpuMicros'))),
      number(mean(pluck(turns, 'databaseCpuMicros'))),
      load.side.redis ? number(mean(pluck(turns, 'redisCpuMicros'))) : '',
    ]),
  );
}

function compare(name: string, top: Lane, bottom: Lane, limit?: number): Target[] {
  if (limit === undefined) return [];
  const byRound = ratios(pluck(top.turns, 'perSecond'), pluck(bottom.turns, 'perSecond'));
  return [judge(name, byRound, { is: '≥', limit })];
}
