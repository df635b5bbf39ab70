import type { Burst } from '../load/closed-loop.js';
import type { Options } from '../options.js';
import { number, print, printTable, spread } from '../report/output.js';
import { pluck, ratios } from '../report/statistics.js';
import { judge, type Target } from '../report/targets.js';
import { interleave, planOf, warmUp } from './rounds.js';

const MOST_SLOWDOWN = 1.5;

/** Repeats one kind of request, one at a time, for up to `seconds`. */
export type Timing<Server> = (server: Server, seconds: number) => Promise<Burst>;

/** Times each kind of request on a server with little data and on one with much, in turns. */
export async function compareSizes<Server extends { readonly size: number }>(
  options: Options,
  { subject, unit }: { subject: string; unit: string },
  servers: readonly [small: Server, large: Server],
  timings: Record<string, Timing<Server>>,
): Promise<Target[]> {
  const { rounds, seconds } = planOf(options, { rounds: 12, seconds: 0.1 });
  const [few, many] = [number(servers[0].size), number(servers[1].size)];
  const rows = [];
  const targets = [];
  for (const [name, time] of Object.entries(timings)) {
    const label = `${subject}, ${name}`;
    await warmUp(label, options.warmUpSeconds / 6, servers, time);
    const turns = await interleave(label, rounds, servers, (server) => time(server, seconds));
    const [small = [], large = []] = turns.map((bursts) => pluck(bursts, 'p50Ms'));
    const slowdown = ratios(large, small);
    rows.push([name, spread(small, 2), spread(large, 2), spread(slowdown, 2)]);
    const goal = { is: '≤', limit: MOST_SLOWDOWN } as const;
    targets.push(judge(`${label}: ${many} ÷ ${few} ${unit}`, slowdown, goal));
  }
  print(`${subject}: the latency of one request at a time, over ${rounds} interleaved rounds.`);
  printTable(['Request', `${few} ${unit}, ms`, `${many} ${unit}, ms`, 'Ratio'], rows);
  return targets;
}
