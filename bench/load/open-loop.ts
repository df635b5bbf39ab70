import { setTimeout as sleep } from 'node:timers/promises';
import type { Operation } from './closed-loop.js';
import type { Pool } from './pool.js';

/** Each takes a port, of which a machine has some 28,000. */
const MOST_CONNECTIONS = 15_000;

export interface Arrivals {
  readonly perSecond: number;
  readonly seconds: number;
  /** Ends the arrivals early. */
  readonly until?: AbortSignal;
}

/** Latencies in ms, by what the operation gave or the message that it threw. */
export type Outcomes = Map<string, number[]>;

/**
 * Sends requests at a fixed rate, answered or not, as independent clients do. A latency counts from
 * when the request was due, so a generator that falls behind can't make the server look better.
 */
export async function openLoop(
  pool: Pool,
  { perSecond, seconds, until }: Arrivals,
  operation: Operation<string>,
): Promise<Outcomes> {
  const outcomes: Outcomes = new Map();
  const started = performance.now();
  let waiting = 0;

  async function send(dueAt: number): Promise<void> {
    const outcome =
      ++waiting > MOST_CONNECTIONS
        ? `not sent: ${MOST_CONNECTIONS} were waiting already`
        : await pool.use(operation).catch((error: unknown) => (error as Error).message);
    waiting--;
    const latencies = outcomes.get(outcome) ?? [];
    latencies.push(performance.now() - dueAt);
    outcomes.set(outcome, latencies);
  }

  for (let sent = 0; sent < perSecond * seconds; sent++) {
    const dueAt = started + (sent * 1000) / perSecond;
    while (dueAt > performance.now()) await sleep(dueAt - performance.now());
    if (until?.aborted) break;
    void send(dueAt);
  }
  while (waiting > 0) await sleep(5);
  return outcomes;
}
