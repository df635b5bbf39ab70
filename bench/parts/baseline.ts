import { join } from 'node:path';
import type { EngineName } from '../../test/support/test-database.js';
import type { Options } from '../options.js';
import { print, printTable, progress, spread } from '../report/output.js';
import { pluck, ratios } from '../report/statistics.js';
import { judge, type Target } from '../report/targets.js';
import { ENGINE_LABELS } from '../rig/cms-server.js';
import { CONNECTIONS, PostsLoad, startOnceward, type Request } from '../rig/posts-load.js';
import { planOf, warmUp } from '../rig/rounds.js';
import { Scope } from '../rig/scope.js';
import { describeRounds, inRounds, type Turn } from '../rig/turns.js';

const USUAL_PLAN = { rounds: 6, seconds: 0.2 };
/** Creates come last, so that both builds read from tables of one size. */
const REQUESTS: readonly Request[] = ['read', 'list', 'create', 'keyed create'];

/** Reads and creates a second, against those of another built checkout. */
export async function baseline(options: Options): Promise<Target[]> {
  const targets = [];
  for (const engine of options.engines) {
    if (options.baseline) targets.push(...(await compare(options, engine, options.baseline)));
  }
  return targets;
}

function compare(options: Options, engine: EngineName, checkout: string): Promise<Target[]> {
  return Scope.run(async (scope) => {
    progress(`baseline, ${engine}: starting both builds`);
    const loads = [];
    for (const main of [undefined, join(checkout, 'dist/main.js')]) {
      const side = await startOnceward(scope, engine, main);
      loads.push(await PostsLoad.seed(side, options.quick ? 50 : 1000));
    }

    const plan = planOf(options, USUAL_PLAN);
    const rows = [];
    const targets = [];
    for (const request of REQUESTS) {
      const label = `baseline, ${engine}, ${request}`;
      const run = (load: PostsLoad, seconds = plan.seconds): Promise<Turn> =>
        load.run(request, { seconds });
      await warmUp(label, options.warmUpSeconds, loads, run);
      const turns = await inRounds(label, plan.rounds, loads, run);
      const [ours = [], theirs = []] = turns.map((lane) => pluck(lane, 'perSecond'));
      const cpu = turns.map((lane) => spread(pluck(lane, 'cpuMicros')));
      rows.push([request, spread(ours), spread(theirs), ...cpu]);
      const name = `${ENGINE_LABELS[engine]}: ${request}s a second ÷ the baseline's`;
      targets.push(judge(name, ratios(ours, theirs), { is: '≥', limit: 0.95 }));
    }
    for (const load of loads) await load.expectEveryCreateStored();

    print(
      `${ENGINE_LABELS[engine]} with Redis, against the baseline: posts with a title and a 1 KB ` +
        `body, over ${CONNECTIONS} connections, in ${describeRounds(plan)}.`,
    );
    printTable(['Request', 'A second', 'Baseline', 'Server CPU, µs', 'Baseline'], rows);
    return targets;
  });
}
