import { ok } from '../../../test/support/api-client.js';
import { CmsProcess } from '../../../test/support/cms-process.js';
import type { Options } from '../../options.js';
import { progress } from '../../report/output.js';
import { judge, type Target } from '../../report/targets.js';
import { ENGINE_LABELS, startDatabase } from '../../rig/cms-server.js';
import { Scope } from '../../rig/scope.js';

/** The first start finds an empty database and migrates it. The slowest start is what is judged. */
export async function timeToReady({ engines, quick }: Options): Promise<Target[]> {
  const starts = quick ? 1 : 3;
  const targets = [];
  for (const engine of engines) {
    const slowest = await Scope.run(async (scope) => {
      const { url } = await startDatabase(scope, engine);
      const times = [];
      while (times.length < starts) {
        progress(`cms, ${engine}: timing the start`, times.length, starts);
        times.push(await Scope.run((inner) => secondsToReady(inner, url)));
      }
      return Math.max(...times);
    });
    const name = `${ENGINE_LABELS[engine]}: \`node dist/main.js\` to ready, slowest of ${starts}`;
    targets.push(judge(name, slowest, { is: '≤', limit: 3, unit: ' s' }));
  }
  return targets;
}

async function secondsToReady(scope: Scope, databaseUrl: string): Promise<number> {
  const started = performance.now();
  const cms = scope.own(await CmsProcess.launch({ env: { DATABASE_URL: databaseUrl } }));
  await cms.ready();
  await ok(cms.anonymous.get('/readyz'));
  return (performance.now() - started) / 1000;
}
