import { quantile } from '../report/statistics.js';
import type { Connection } from './connection.js';
import type { Pool } from './pool.js';

/** Sends a request, and throws if its answer is wrong. */
export type Operation<Result = unknown> = (connection: Connection) => Promise<Result>;

/** The load ends at whichever of `seconds` and `count` comes first. */
export interface Limit {
  readonly connections: number;
  readonly seconds?: number;
  readonly count?: number;
}

export interface Burst {
  readonly latenciesMs: readonly number[];
  readonly seconds: number;
  readonly count: number;
  readonly perSecond: number;
  readonly p50Ms: number;
  readonly p99Ms: number;
}

const LONGEST_COUNTED_LOAD_SECONDS = 600;

/** Each connection sends its next request as soon as it has an answer. */
export async function closedLoop(pool: Pool, limit: Limit, operation: Operation): Promise<Burst> {
  const started = performance.now();
  const deadline = started + (limit.seconds ?? LONGEST_COUNTED_LOAD_SECONDS) * 1000;
  const latencies: number[] = [];
  let left = limit.count ?? Infinity;

  async function keepSending(connection: Connection): Promise<void> {
    for (let sentAt = started; sentAt < deadline && left > 0;) {
      left--;
      await operation(connection).catch((error: unknown) => {
        left = 0;
        throw error;
      });
      const answeredAt = performance.now();
      latencies.push(answeredAt - sentAt);
      sentAt = answeredAt;
    }
  }

  await Promise.all(Array.from({ length: limit.connections }, () => pool.use(keepSending)));
  const seconds = (performance.now() - started) / 1000;
  if (limit.seconds === undefined && left > 0) throw new Error('The server is too slow to measure');
  return burstOf(latencies, seconds);
}

export function burstOf(latenciesMs: readonly number[], seconds: number): Burst {
  return {
    latenciesMs,
    seconds,
    count: latenciesMs.length,
    perSecond: latenciesMs.length / seconds,
    p50Ms: quantile(latenciesMs, 0.5),
    p99Ms: quantile(latenciesMs, 0.99),
  };
}
