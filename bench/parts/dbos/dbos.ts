import { DatabaseHost } from '../../../test/support/test-database.js';
import type { Options } from '../../options.js';
import { number, print, printTable, progress, spread } from '../../report/output.js';
import { mean, pluck, ratios } from '../../report/statistics.js';
import { judge, type Target } from '../../report/targets.js';
import { profile } from '../../rig/profile.js';
import { LONG_WARM_UP, planOf, warmUp } from '../../rig/rounds.js';
import { Scope } from '../../rig/scope.js';
import { describeRounds, inRounds, type Turn } from '../../rig/turns.js';
import { countRoundTrips } from './round-trips.js';
import { CONNECTIONS, ShopLoad } from './shop-load.js';
import { DBOS, SIDES, STEPS, type Request, type Side } from './sides.js';

const USUAL_PLAN = { rounds: 8, seconds: 0.3 };

/** One side under one kind of request. */
interface Lane {
  readonly load: ShopLoad;
  readonly request: Request;
  /** Of each of some single requests. */
  readonly roundTrips: number[];
  turns: Turn[];
}

export function dbos(options: Options): Promise<Target[]> {
  return Scope.run(async (scope) => {
    const lanes: Lane[] = [];
    for (const side of SIDES) lanes.push(...(await start(scope, side, options)));
    await measure(lanes, options);
    for (const load of new Set(lanes.map(({ load }) => load))) await load.expectRows();

    print(
      'A checkout reserves an order, makes an instant charge and confirms the order. An insert ' +
        `only reserves, on an undecorated route. ${CONNECTIONS} connections, in ` +
        `${describeRounds(planOf(options, USUAL_PLAN))}. Each side has its own PostgreSQL with ` +
        'durable commits and a pool of 10; DBOS has a second for its own tables. CPU is the mean ' +
        'for a request. Round trips to PostgreSQL are the fewest that a single request took, and ' +
        'in brackets the mean, which includes background polls.',
    );
    printLanes(lanes);
    return judgeAll(lanes);
  });
}

async function start(scope: Scope, side: Side, { quick }: Options): Promise<Lane[]> {
  progress(`dbos: starting ${side.name}`);
  const host = scope.own(await DatabaseHost.start('postgres', { durable: true }));
  // The proxy would slow the measured server, so a second one runs behind it.
  const [measured, counted] = [await host.create(), await host.create()];
  const [load, counts] = await Promise.all([
    ShopLoad.start(scope, side, measured),
    Scope.run((own) => countRoundTrips(own, side, counted, quick ? 4 : 15)),
  ]);
  return [...counts].map(([request, roundTrips]) => ({ load, request, roundTrips, turns: [] }));
}

async function measure(lanes: readonly Lane[], options: Options): Promise<void> {
  const plan = planOf(options, USUAL_PLAN);
  const run = ({ load, request }: Lane, seconds = plan.seconds): Promise<Turn> =>
    load.run(request, { seconds });
  await warmUp('dbos', LONG_WARM_UP * options.warmUpSeconds, lanes, run);
  const turns = await inRounds('dbos', plan.rounds, lanes, run);
  for (const [index, lane] of lanes.entries()) {
    lane.turns = turns[index] ?? [];
    const { side, server } = lane.load;
    const file = `dbos ${side.name} ${lane.request}`.toLowerCase().replaceAll(/\W+/g, '-');
    if (side !== DBOS) await profile(options, file, server.probe, (seconds) => run(lane, seconds));
  }
}

function printLanes(lanes: readonly Lane[]): void {
  const cpu = ['Server, µs', 'PostgreSQL, µs', 'Redis, µs'];
  printTable(
    ['Side', 'Request', 'A second', 'p99, ms', ...cpu, 'Round trips'],
    lanes.map(({ load, request, turns, roundTrips }) => [
      load.side.name,
      request,
      spread(pluck(turns, 'perSecond')),
      spread(pluck(turns, 'p99Ms'), 1),
      number(mean(pluck(turns, 'cpuMicros'))),
      number(mean(pluck(turns, 'databaseCpuMicros'))),
      load.side.usesRedis ? number(mean(pluck(turns, 'redisCpuMicros'))) : '',
      `${Math.min(...roundTrips)} (${number(mean(roundTrips), 1)})`,
    ]),
  );
}

function judgeAll(lanes: readonly Lane[]): Target[] {
  const rates = (side: Side, request: Request): number[] => {
    const lane = lanes.find((each) => each.load.side === side && each.request === request);
    return pluck(lane?.turns, 'perSecond');
  };
  const checkouts = SIDES.flatMap((side) => {
    if (side.timesDbos === undefined) return [];
    const byRound = ratios(rates(side, 'checkout'), rates(DBOS, 'checkout'));
    const name = `${side.name}: checkouts a second ÷ DBOS's`;
    return judge(name, byRound, { is: '≥', limit: side.timesDbos });
  });
  const inserts = ratios(rates(STEPS, 'keyed insert'), rates(STEPS, 'insert'));
  const trips = lanes.flatMap(({ load: { side }, request, roundTrips }) => {
    const limit = side.maxRoundTrips?.[request];
    if (limit === undefined) return [];
    const name = `${side.name}: a ${request}'s round trips to PostgreSQL`;
    return judge(name, Math.min(...roundTrips), { is: '≤', limit, digits: 0 });
  });
  return [
    ...checkouts,
    judge('Keyed ÷ unkeyed inserts a second', inserts, { is: '≥', limit: 0.4 }),
    ...trips,
  ];
}
