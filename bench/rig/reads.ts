import { closedLoop, type Burst } from '../load/closed-loop.js';
import { expectAnswer, requestText } from '../load/http.js';
import type { CmsServer } from './cms-server.js';

export interface Read {
  readonly path: string;
  isRight(body: unknown): boolean;
}

/** Sends reads one at a time, for up to `seconds`. */
export async function timeReads(
  server: CmsServer,
  seconds: number,
  choose: () => Read,
): Promise<Burst> {
  // Answers are checked afterwards: the client's parsing would hide part of a difference.
  const checks: (() => void)[] = [];
  const burst = await closedLoop(server.pool, { connections: 1, seconds }, async (connection) => {
    const read = choose();
    const answer = await connection.send(requestText('GET', read.path, server));
    expectAnswer(answer, 200);
    checks.push(() => expectAnswer(answer, 200, read.isRight(JSON.parse(answer.body))));
  });
  for (const check of checks) check();
  return burst;
}
