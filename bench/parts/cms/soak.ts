import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { EngineName } from '../../../test/support/test-database.js';
import { closedLoop } from '../../load/closed-loop.js';
import { openLoop } from '../../load/open-loop.js';
import type { Options } from '../../options.js';
import { countOthers, printOutcomes } from '../../report/outcomes.js';
import { MB, number, print, printTable, progress } from '../../report/output.js';
import { lateGrowth } from '../../report/statistics.js';
import { judge, type Target } from '../../report/targets.js';
import { countRows, ENGINE_LABELS, startCms } from '../../rig/cms-server.js';
import { indexEntries, redisBytes, redisKeys, startRedis } from '../../rig/redis.js';
import { Scope } from '../../rig/scope.js';
import { REQUESTS_A_VISIT, VISIT, visiting } from './mixed-load.js';

const MOST_VISITS_A_SECOND = 25;
/** Of what a server can take alone. A soak must not turn into an overload on a slow machine. */
const SHARE_OF_CAPACITY = 0.25;
/** A prime, so that samples don't fall in step with the purging of receipts. */
const SAMPLES = 181;
const MOST_GROWTH = 1.05;
const CONTROL = 'Audit log, rows';

interface Gauge {
  readonly name: string;
  readonly read: () => Promise<number>;
  readonly series: number[];
}

/** The engines soak side by side, each with its own server and Redis. */
export function soak(options: Options): Promise<Target[]> {
  const seconds = options.durationSeconds ?? (options.quick ? 20 : 600);
  return Scope.run(async (scope) => {
    progress('soak: starting');
    const runs = [];
    for (const engine of options.engines) runs.push(await prepare(scope, engine, seconds));
    const results = runs.map((run) => run());
    // One engine's failure must not stop the other's servers under it.
    await Promise.allSettled(results);
    return (await Promise.all(results)).flat();
  });
}

async function prepare(
  scope: Scope,
  engine: EngineName,
  seconds: number,
): Promise<() => Promise<Target[]>> {
  const ttl = `${Math.max(5, Math.round(seconds / 30))}s`;
  const redis = await startRedis(scope);
  const server = await startCms(scope, engine, { redis, env: { IDEMPOTENCY_DATA_TTL: ttl } });
  const capacity = await closedLoop(server.pool, { connections: 2, seconds: 3 }, visiting(server));
  const perSecond = Math.min(MOST_VISITS_A_SECOND, capacity.perSecond * SHARE_OF_CAPACITY);
  const gauges = Object.entries({
    'Heap and buffers, MB': async () => (await server.probe.ask('memory')).heapAndBuffers / MB,
    'Resident, MB': async () => (await server.probe.ask('memory')).rss / MB,
    "Redis's memory, MB": async () => (await redisBytes(redis)) / MB,
    'Keys in Redis': () => redisKeys(redis),
    'Index, entries': () => indexEntries(redis),
    'Receipts, rows': () => countRows(server, 'receipts'),
    [CONTROL]: () => countRows(server, 'audit_log'),
  }).map(([name, read]) => ({ name, read, series: [] }));

  return async () => {
    const [outcomes] = await Promise.all([
      openLoop(server.pool, { perSecond, seconds }, visiting(server)),
      sample(gauges, seconds),
    ]);
    const name = ENGINE_LABELS[engine];
    print(
      `${name} and Redis, for ${seconds} s with a TTL of ${ttl}: ${number(perSecond, 1)} visits a ` +
        `second, of ${REQUESTS_A_VISIT} requests each. A series is level if the mean of its last ` +
        `third is at most ${MOST_GROWTH} times that of its middle third. The audit log keeps every ` +
        'row, so it must fail that test.',
    );
    printOutcomes(outcomes);
    printSeries(gauges);
    const wrong = countOthers(outcomes, [VISIT]);
    assert(wrong === 0, `${wrong} visits on ${name} got a wrong answer, or none`);
    return gauges.map((gauge) => levelling(name, gauge));
  };
}

async function sample(gauges: Gauge[], seconds: number): Promise<void> {
  const samples = Math.min(SAMPLES, Math.max(3, Math.floor(seconds / 1.1)));
  const started = performance.now();
  const loadIsOn = (): boolean => performance.now() - started < seconds * 1000;
  for (let taken = 1; taken <= samples && loadIsOn(); taken++) {
    await sleep(started + (taken * seconds * 1000) / samples - performance.now());
    progress('soak', taken, samples);
    for (const { read, series } of gauges) series.push(await read());
  }
}

function printSeries(gauges: Gauge[]): void {
  const sixths = [1, 2, 3, 4, 5, 6];
  printTable(
    ['Series', ...sixths.map((sixth) => `At ${sixth}/6`), 'Last ÷ middle third'],
    gauges.map(({ name, series }) => [
      name,
      ...sixths
        .map((sixth) => series[Math.ceil((series.length * sixth) / 6) - 1] ?? NaN)
        .map((value) => number(value, name.endsWith('MB') ? 1 : 0)),
      number(lateGrowth(series), 3),
    ]),
  );
}

function levelling(engine: string, { name, series }: Gauge): Target {
  const what = `${engine} soak, late growth: ${name}${name === CONTROL ? ' (the control)' : ''}`;
  const is = name === CONTROL ? '≥' : '≤';
  return judge(what, lateGrowth(series), { is, limit: MOST_GROWTH, digits: 3 });
}
