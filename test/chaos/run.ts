import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Clients } from './clients.js';
import { Faults } from './faults.js';
import { Random } from './random.js';
import type { Scenario } from './scenario.js';

const CLIENTS = 32;

export interface Plan {
  readonly seed: string;
  /** The run goes on until it has at least this many writes and this many faults. */
  readonly writes: number;
  readonly faults: number;
  /** After this long it stops, and reports what it has. */
  readonly limitMs: number;
  readonly onFault?: (writes: number, faults: number) => void;
}

export type Report = Awaited<ReturnType<typeof shake>>;

export async function runChaos(scenario: Scenario, plan: Plan): Promise<Report> {
  const stop = new AbortController();
  try {
    await scenario.start();
    const timer = setTimeout(() => stop.abort(), plan.limitMs);
    return await shake(scenario, plan, stop.signal).finally(() => clearTimeout(timer));
  } finally {
    stop.abort();
    await scenario.stop();
  }
}

async function shake(scenario: Scenario, plan: Plan, signal: AbortSignal) {
  setMaxListeners(0, signal);
  const startedAt = performance.now();
  const randomFor = (name: string) => new Random(`${plan.seed}/${name}`);
  const clients = new Clients(scenario, signal);
  const faults = new Faults(scenario, randomFor('faults'));
  const isDone = () => clients.writes >= plan.writes && faults.total >= plan.faults;

  // Paced by writes and not by the clock, so that every fault meets traffic on any machine.
  const injectFaults = async () => {
    const gap = Math.floor(plan.writes / (plan.faults + 1));
    for (let due = gap; faults.total < plan.faults;) {
      while (clients.writes < due) await sleep(10, undefined, { signal });
      await faults.inject(signal);
      due = Math.max((faults.total + 1) * gap, clients.writes + gap / 4);
      plan.onFault?.(clients.writes, faults.total);
    }
  };
  const writing = Array.from({ length: CLIENTS }, (_, n) =>
    clients.run(`client${n}`, randomFor, isDone),
  );
  await Promise.all([injectFaults(), ...writing]).catch((error) => {
    if (!signal.aborted) throw error;
  });
  await faults.healed();
  await clients.settled();

  return {
    finished: !signal.aborted,
    seconds: Math.round((performance.now() - startedAt) / 1000),
    writes: clients.writes,
    faults: faults.counts,
    requests: clients.requests,
    ...(await scenario.inspect(clients.answers)),
  };
}
