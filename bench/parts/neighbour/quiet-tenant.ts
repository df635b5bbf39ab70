import { randomUUID } from 'node:crypto';
import type { Operation } from '../../load/closed-loop.js';
import { expectAnswer, requestText } from '../../load/http.js';
import { openLoop, type Outcomes } from '../../load/open-loop.js';
import type { Pool } from '../../load/pool.js';
import { countOthers } from '../../report/outcomes.js';
import { quantile, sum } from '../../report/statistics.js';
import { POSTS } from '../../rig/posts.js';
import { QUIET_TITLE, type Install } from './install.js';
import type { Pod } from './pod.js';

export const RATES = { reads: 50, writes: 10, probes: 5 };

const RIGHT = 'right';

export interface Quiet {
  readonly reads: number;
  /** Of all reads: one that failed counts with the time that it waited. */
  readonly readP99Ms: number;
  readonly failedReads: number;
  readonly failedWrites: number;
  readonly failedProbes: number;
  /** How its requests failed, once each. */
  readonly failures: string[];
}

/** Reads, writes with keys, and probes, at steady rates until the signal. */
export async function liveQuietly(
  pool: Pool,
  { admin: authorization, entryId }: Install['quiet'],
  pod: Pod,
  until: AbortSignal,
): Promise<Quiet> {
  const steadily = (perSecond: number, operation: Operation<string>): Promise<Outcomes> =>
    openLoop(pool, { perSecond, seconds: Infinity, until }, operation);
  const expecting =
    (status: number, content: string, request: () => string): Operation<string> =>
    async (connection) => {
      const answer = await connection.send(request());
      expectAnswer(answer, status, answer.body.includes(content));
      return RIGHT;
    };
  const read = (): string => requestText('GET', `${POSTS}/${entryId}`, { authorization });
  const body = JSON.stringify({ data: { title: QUIET_TITLE } });
  const write = (): string =>
    requestText('POST', POSTS, { authorization, body, key: randomUUID() });

  const [reads, writes, ...probes] = await Promise.all([
    steadily(RATES.reads, expecting(200, QUIET_TITLE, read)),
    steadily(RATES.writes, expecting(201, QUIET_TITLE, write)),
    ...pod.probes.map(async ({ path, timeoutMs }) => {
      const probe = (): string => requestText('GET', path, { authorization: 'none' });
      const outcomes = await steadily(RATES.probes, expecting(200, '', probe));
      const late = outcomes.get(RIGHT)?.filter((ms) => ms > timeoutMs) ?? [];
      return late.length > 0 ? outcomes.set(`${path} took over ${timeoutMs} ms`, late) : outcomes;
    }),
  ]);
  const failed = (outcomes: Outcomes): number => countOthers(outcomes, [RIGHT]);
  const latencies = [...reads.values()].flat();
  const outcomes = new Set([reads, writes, ...probes].flatMap((some) => [...some.keys()]));
  return {
    reads: latencies.length,
    readP99Ms: quantile(latencies, 0.99),
    failedReads: failed(reads),
    failedWrites: failed(writes),
    failedProbes: sum(probes.map(failed)),
    failures: [...outcomes].filter((outcome) => outcome !== RIGHT),
  };
}
