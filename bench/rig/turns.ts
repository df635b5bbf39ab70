import type { RedisServer } from '../../test/support/redis-server.js';
import { burstOf, type Burst } from '../load/closed-loop.js';
import { pluck, sum } from '../report/statistics.js';
import type { ProbeClient } from './probe-client.js';
import { redisCpuMicros } from './redis.js';
import { interleave, type Plan } from './rounds.js';

/** A burst of load, with the CPU time that one of its requests took. */
export interface Turn extends Burst {
  readonly cpuMicros: number;
  readonly redisCpuMicros: number;
  /** Zero unless the part watches PostgreSQL. */
  readonly databaseCpuMicros: number;
  /** How often the small application's handler ran. */
  readonly runs: number;
}

/**
 * Short turns share a machine's slow spells evenly, but a median of them would leave out the rare
 * costs, such as full collections. So each round adds up several.
 */
const TURNS_A_ROUND = 6;

export async function takeTurn(
  probe: ProbeClient,
  redis: RedisServer | undefined,
  load: () => Promise<Burst>,
): Promise<Turn> {
  const redisBefore = redis ? await redisCpuMicros(redis) : 0;
  const before = await probe.ask('usage');
  const burst = await load();
  const after = await probe.ask('usage');
  const redisAfter = redis ? await redisCpuMicros(redis) : 0;
  return {
    ...burst,
    cpuMicros: (after.cpuMicros - before.cpuMicros) / burst.count,
    redisCpuMicros: (redisAfter - redisBefore) / burst.count,
    databaseCpuMicros: 0,
    runs: after.runs - before.runs,
  };
}

export function describeRounds({ rounds, seconds }: Plan): string {
  return `${rounds} rounds, each of ${TURNS_A_ROUND} interleaved turns of ${seconds} s`;
}

/** Gives each contender's rounds, each as one long turn. */
export async function inRounds<Contender>(
  label: string,
  rounds: number,
  contenders: readonly Contender[],
  turn: (contender: Contender) => Promise<Turn>,
): Promise<Turn[][]> {
  const lanes = await interleave(label, rounds * TURNS_A_ROUND, contenders, turn);
  return lanes.map((turns) =>
    Array.from({ length: rounds }, () => addUp(turns.splice(0, TURNS_A_ROUND))),
  );
}

export function addUp(turns: readonly Turn[]): Turn {
  const latenciesMs = turns.flatMap((turn) => turn.latenciesMs);
  const perRequest = (name: 'cpuMicros' | 'redisCpuMicros' | 'databaseCpuMicros'): number =>
    sum(turns.map((turn) => turn[name] * turn.count)) / latenciesMs.length;
  return {
    ...burstOf(latenciesMs, sum(pluck(turns, 'seconds'))),
    cpuMicros: perRequest('cpuMicros'),
    redisCpuMicros: perRequest('redisCpuMicros'),
    databaseCpuMicros: perRequest('databaseCpuMicros'),
    runs: sum(pluck(turns, 'runs')),
  };
}
