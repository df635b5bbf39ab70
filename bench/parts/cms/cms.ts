import type { EngineName } from '../../../test/support/test-database.js';
import { closedLoop } from '../../load/closed-loop.js';
import type { Options } from '../../options.js';
import { print, printTable, progress, spread } from '../../report/output.js';
import { pluck, ratios } from '../../report/statistics.js';
import { judge, type Target } from '../../report/targets.js';
import { ENGINE_LABELS, expectRows, startCms } from '../../rig/cms-server.js';
import { creating } from '../../rig/posts.js';
import { profile } from '../../rig/profile.js';
import { startRedis } from '../../rig/redis.js';
import { LONG_WARM_UP, planOf, warmUp } from '../../rig/rounds.js';
import { Scope } from '../../rig/scope.js';
import { describeRounds, inRounds, takeTurn, type Turn } from '../../rig/turns.js';
import { againstBaseline } from './against-baseline.js';
import { timeToReady } from './time-to-ready.js';

const CONNECTIONS = 16;
const USUAL_PLAN = { rounds: 16, seconds: 0.2 };
const STORES = ['Redis', 'memory'] as const;

export async function cms(options: Options): Promise<Target[]> {
  const rows = [];
  const targets = [];
  for (const engine of options.engines) {
    for (const store of STORES) {
      const setup = `${ENGINE_LABELS[engine]}, ${store} store`;
      const [unkeyed = [], keyed = []] = await Scope.run((scope) =>
        measure(scope, engine, store, options),
      );
      rows.push([setup, 'No key', ...cellsOf(unkeyed)], [setup, 'Key', ...cellsOf(keyed)]);
      const byRound = ratios(pluck(keyed, 'perSecond'), pluck(unkeyed, 'perSecond'));
      targets.push(
        judge(`${setup}: keyed ÷ unkeyed creates a second`, byRound, { is: '≥', limit: 0.75 }),
      );
    }
  }
  print(
    `Creates of a 1 KiB entry with one indexed field, over ${CONNECTIONS} connections, in ` +
      `${describeRounds(planOf(options, USUAL_PLAN))}. Commits are durable, and each keyed one has its receipt.`,
  );
  printTable(['Setup', 'Create', 'A second', 'Server CPU, µs', 'p99, ms'], rows);
  for (const engine of options.engines) {
    if (options.baseline)
      targets.push(...(await againstBaseline(options, engine, options.baseline)));
  }
  return [...targets, ...(await timeToReady(options))];
}

/** Gives the unkeyed turns, then the keyed ones. */
async function measure(
  scope: Scope,
  engine: EngineName,
  store: (typeof STORES)[number],
  options: Options,
): Promise<Turn[][]> {
  const label = `cms, ${engine}, ${store}`;
  progress(`${label}: starting`);
  const redis = store === 'Redis' ? await startRedis(scope) : undefined;
  const server = await startCms(scope, engine, { redis });
  const plan = planOf(options, USUAL_PLAN);
  const made = { entries: 0, receipts: 0 };

  async function turn(keyed: boolean, seconds = plan.seconds): Promise<Turn> {
    const limit = { connections: CONNECTIONS, seconds };
    const taken = await takeTurn(server.probe, redis, () =>
      closedLoop(server.pool, limit, creating(server, keyed)),
    );
    made.entries += taken.count;
    if (keyed) made.receipts += taken.count;
    return taken;
  }

  await warmUp(label, options.warmUpSeconds * LONG_WARM_UP, [false, true], turn);
  const turns = await inRounds(label, plan.rounds, [false, true], turn);
  for (const keyed of [false, true]) {
    const name = `cms-${engine}-${store.toLowerCase()}-${keyed ? 'keyed' : 'unkeyed'}`;
    await profile(options, name, server.probe, (seconds) => turn(keyed, seconds));
  }
  await expectRows(server, 'entries', made.entries);
  await expectRows(server, 'receipts', made.receipts);
  return turns;
}

function cellsOf(turns: Turn[]): string[] {
  return [
    spread(pluck(turns, 'perSecond')),
    spread(pluck(turns, 'cpuMicros')),
    spread(pluck(turns, 'p99Ms'), 1),
  ];
}
