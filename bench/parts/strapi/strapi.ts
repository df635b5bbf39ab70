import type { Options } from '../../options.js';
import { number, print, printTable, progress, spread } from '../../report/output.js';
import { mean, pluck, ratios } from '../../report/statistics.js';
import { judge, type Target } from '../../report/targets.js';
import {
  CONNECTIONS,
  PAGE_ROWS,
  PostsLoad,
  startOnceward,
  type Request,
} from '../../rig/posts-load.js';
import { profile } from '../../rig/profile.js';
import { planOf, warmUp } from '../../rig/rounds.js';
import { Scope } from '../../rig/scope.js';
import { describeRounds, inRounds, type Turn } from '../../rig/turns.js';
import { startStrapi } from './start-strapi.js';

const USUAL_PLAN = { rounds: 8, seconds: 0.3 };
const SEEDED_POSTS = 1000;

/** One side under one kind of request, with its turns added up by round. */
interface Lane {
  readonly load: PostsLoad;
  readonly request: Request;
  turns: Turn[];
}

export function strapi(options: Options): Promise<Target[]> {
  return Scope.run(async (scope) => {
    progress('strapi: starting');
    const posts = options.quick ? 2 * PAGE_ROWS : SEEDED_POSTS;
    const ours = await PostsLoad.seed(await startOnceward(scope, 'postgres'), posts);
    const theirs = await PostsLoad.seed(await startStrapi(scope), posts);
    const lane = (load: PostsLoad, request: Request): Lane => ({ load, request, turns: [] });
    const reads = [lane(ours, 'read'), lane(theirs, 'read')] as const;
    const lists = [lane(ours, 'list'), lane(theirs, 'list')] as const;
    const keyed = lane(ours, 'keyed create');
    const creates = [keyed, lane(ours, 'create'), lane(theirs, 'create')] as const;
    // Creates come last, so that both sides read from tables of one size.
    for (const lanes of [reads, lists, creates]) await measure(lanes, options);
    for (const load of [ours, theirs]) await load.expectEveryCreateStored();

    print(
      `Posts with a title and a 1 KB body, ${number(posts)} of them for reads and lists, over ` +
        `${CONNECTIONS} connections, in ${describeRounds(planOf(options, USUAL_PLAN))}. Each side ` +
        'has its own PostgreSQL with durable commits. CPU is the mean for a request.',
    );
    printLanes([...reads, ...lists, ...creates]);
    return [
      compare("Keyed creates a second ÷ Strapi's unkeyed", keyed, creates[2], 4),
      compare("Reads of one entry a second ÷ Strapi's", ...reads, 8),
      compare(`Lists of ${PAGE_ROWS} a second ÷ Strapi's`, ...lists, 6),
      compare('Keyed ÷ unkeyed creates a second, PostgreSQL with Redis', keyed, creates[1], 0.85),
    ];
  });
}

async function measure(lanes: readonly Lane[], options: Options): Promise<void> {
  const label = `strapi, ${lanes.at(-1)?.request ?? ''}`;
  const plan = planOf(options, USUAL_PLAN);
  const run = ({ load, request }: Lane, seconds = plan.seconds): Promise<Turn> =>
    load.run(request, { seconds });
  await warmUp(label, options.warmUpSeconds, lanes, run);
  const turns = await inRounds(label, plan.rounds, lanes, run);
  for (const [index, lane] of lanes.entries()) {
    lane.turns = turns[index] ?? [];
    const { name, probe } = lane.load.side;
    const file = `strapi-${name.toLowerCase()}-${lane.request.replace(' ', '-')}`;
    if (name !== 'Strapi') await profile(options, file, probe, (seconds) => run(lane, seconds));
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

function compare(name: string, top: Lane, bottom: Lane, limit: number): Target {
  const byRound = ratios(pluck(top.turns, 'perSecond'), pluck(bottom.turns, 'perSecond'));
  return judge(name, byRound, { is: '≥', limit });
}
