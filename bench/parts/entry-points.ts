import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { freePort } from '../../test/support/network.js';
import { closedLoop } from '../load/closed-loop.js';
import { expectAnswer, requestText } from '../load/http.js';
import type { Options } from '../options.js';
import { number, print, printTable } from '../report/output.js';
import { median, pluck } from '../report/statistics.js';
import { judge, type Target } from '../report/targets.js';
import { forkServer, type ForkedServer } from '../rig/fork-server.js';
import { profile } from '../rig/profile.js';
import { prose } from '../rig/prose.js';
import { startRedis } from '../rig/redis.js';
import { planOf, warmUp } from '../rig/rounds.js';
import { Scope } from '../rig/scope.js';
import { inRounds, takeTurn, type Turn } from '../rig/turns.js';
import { TOKEN } from '../server/protocol.js';

const ENTRY_POINTS = ['http', 'run', 'graphql', 'message'] as const;
const USES = ['no key', 'first use', 'replay'] as const;
const LINES = [10, 5000] as const;
const USUAL_PLAN = { rounds: 4, seconds: 0.1 };

type EntryPoint = (typeof ENTRY_POINTS)[number];
type Use = (typeof USES)[number];

/** Times one call at a time through each entry point. None may grow faster than its input. */
export function entryPoints(options: Options): Promise<Target[]> {
  return Scope.run(async (scope) => {
    const args = [(await startRedis(scope)).url, String(await freePort())];
    const server = await forkServer(scope, 'bench/entry-points/dist/main.js', args);
    const rows = [];
    const growths = [];
    for (const entryPoint of ENTRY_POINTS) {
      const small = await measure(server, entryPoint, LINES[0], options);
      const large = await measure(server, entryPoint, LINES[1], options);
      rows.push([entryPoint, ...[small, large].map((ms) => ms.map(twoDigits).join('; '))]);
      growths.push(...large.map((ms, at) => ms / (small[at] ?? NaN) / (LINES[1] / LINES[0])));
    }
    print(`An order is sent and answered, with keys in Redis. Median ms: ${USES.join('; ')}.`);
    printTable(['Entry point', ...LINES.map((lines) => `${number(lines)} lines`)], rows);
    const name = "The worst growth of an entry point's time ÷ that of its input";
    return [judge(name, Math.max(...growths), { is: '≤', limit: 1.2 })];
  });
}

const twoDigits = (ms: number): string => number(ms, 2);

/** Gives the median time of each use. */
async function measure(
  { pool, probe }: ForkedServer,
  entryPoint: EntryPoint,
  length: number,
  options: Options,
): Promise<number[]> {
  const lines = Array.from({ length }, (_, at) => ({
    sku: `SKU-${at}`,
    name: prose(60),
    quantity: at + 1,
  }));
  const echoed = JSON.stringify(lines);
  const [plain, keyed] = [callOf(entryPoint, 'plain', lines), callOf(entryPoint, 'keyed', lines)];
  const send = (keyOf: () => string | undefined, limit: object): Promise<Turn> =>
    takeTurn(probe, undefined, () =>
      closedLoop(pool, { connections: 1, ...limit }, async (connection) => {
        const key = keyOf();
        const { path, body } = key ? keyed : plain;
        const text = requestText('POST', path, { authorization: TOKEN, key, body });
        const answer = await connection.send(text);
        expectAnswer(answer, entryPoint === 'graphql' ? 200 : 201, answer.body.includes(echoed));
      }),
    );
  const used = randomUUID();
  await send(() => used, { count: 1 });

  const plan = planOf(options, USUAL_PLAN);
  const keys = { 'no key': () => undefined, 'first use': randomUUID, replay: () => used };
  const run = async (use: Use, seconds = plan.seconds): Promise<Turn> => {
    const turn = await send(keys[use], { seconds });
    assert.equal(turn.runs, use === 'replay' ? 0 : turn.count, `The handler's runs for a ${use}`);
    return turn;
  };
  const label = `entry-points-${entryPoint}-${length}`;
  await warmUp(label, options.warmUpSeconds / 6, USES, run);
  const turns = await inRounds(label, plan.rounds, USES, run);
  await profile(options, label, probe, (seconds) => run('first use', seconds));
  return turns.map((lane) => median(pluck(lane, 'p50Ms')));
}

function callOf(
  entryPoint: EntryPoint,
  mode: 'plain' | 'keyed',
  lines: object[],
): { path: string; body: string } {
  if (entryPoint !== 'graphql')
    return { path: `/${entryPoint}/${mode}`, body: JSON.stringify({ lines }) };
  const query = `mutation ($lines: [LineInput!]!) { ${mode}(lines: $lines) { sku name quantity } }`;
  return { path: '/graphql', body: JSON.stringify({ query, variables: { lines } }) };
}
