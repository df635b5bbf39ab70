import { FEATURES } from '../../../src/cms/platform/config/features.js';
import { closedLoop } from '../../load/closed-loop.js';
import { expectAnswer } from '../../load/http.js';
import type { Options } from '../../options.js';
import { print, printTable, progress, spread } from '../../report/output.js';
import { pluck, ratios } from '../../report/statistics.js';
import { judge, type Target } from '../../report/targets.js';
import type { CmsServer, CmsSetup } from '../../rig/cms-server.js';
import { POSTS } from '../../rig/posts.js';
import { planOf, warmUp } from '../../rig/rounds.js';
import type { Scope } from '../../rig/scope.js';
import { inRounds, takeTurn, type Turn } from '../../rig/turns.js';
import { anonymousRead, startSite } from './site.js';

const CONNECTIONS = 16;
const LABEL = 'cache, hits';
const LIST = anonymousRead(POSTS);

interface Side {
  readonly name: string;
  readonly server: CmsServer;
  readonly isCached: boolean;
}

export async function hits(scope: Scope, options: Options): Promise<Target[]> {
  const side = async (name: string, isCached: boolean, setup: CmsSetup): Promise<Side> => {
    progress(`${LABEL}, ${name}: starting`);
    const env = { CACHE_TTL: '1h', ...setup.env };
    const server = await startSite(scope, 'postgres', 100, { ...setup, env });
    await server.pool.use((connection) => connection.send(LIST));
    return { name, server, isCached };
  };
  const others = FEATURES.filter((name) => name !== 'cache').join();
  const sides = [
    await side('no cache', false, { env: { LYEVE_PLUGINS: others } }),
    await side('the cache', true, {}),
  ];

  const plan = planOf(options, { rounds: 6, seconds: 0.2 });
  const turn = ({ server, isCached }: Side, seconds = plan.seconds): Promise<Turn> =>
    takeTurn(server.probe, undefined, () =>
      closedLoop(server.pool, { connections: CONNECTIONS, seconds }, async (connection) => {
        const answer = await connection.send(LIST);
        const isHit = answer.head.includes('\r\nX-Cache: HIT');
        expectAnswer(answer, 200, isHit === isCached && answer.body.length > 25_000);
      }),
    );
  await warmUp(LABEL, options.warmUpSeconds * 0.75, sides, turn);
  const lanes = await inRounds(LABEL, plan.rounds, sides, turn);
  const figures = (index: number, name: 'perSecond' | 'cpuMicros'): number[] =>
    pluck(lanes[index] ?? [], name);

  print(`A list of 25 entries of 1 KiB, on PostgreSQL, over ${CONNECTIONS} connections.`);
  printTable(
    ['With', 'A second', "Server's CPU, µs"],
    sides.map(({ name }, index) => [
      name,
      spread(figures(index, 'perSecond')),
      spread(figures(index, 'cpuMicros')),
    ]),
  );
  return sides.slice(1).map(({ name }, index) => {
    const byRound = ratios(figures(index + 1, 'perSecond'), figures(0, 'perSecond'));
    return judge(`Hits a second with ${name} ÷ uncached lists`, byRound, { is: '≥', limit: 5 });
  });
}
