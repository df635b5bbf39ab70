import assert from 'node:assert/strict';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { FULL_ROWS, type Fill } from './fills.js';
import type { Install } from './install.js';
import type { Call, NoisyClient, Reply } from './noisy-client.js';

export const CONTENT = '/api/v1/content';
export const SCHEMAS = '/api/admin/schemas';

export interface Stage {
  readonly client: NoisyClient;
  readonly install: Install;
  /** A number as it is at the size of this run. */
  readonly sized: (full: number) => number;
}

export interface Outcome {
  /** What the noisy tenant was told. */
  readonly answers: string;
  /** How long the work took, if that must be in proportion to its rows. */
  readonly workMs?: number;
}

/** One thing that the noisy tenant does. */
export interface Noise {
  /** At its full size. */
  readonly what: string;
  readonly fill?: Fill;
  /** Throws if an answer is not the right one. */
  run(stage: Stage): Promise<Outcome>;
}

/** Counts the replies by status, and throws if one has a status that isn't allowed. */
export function tally(replies: Pick<Reply, 'status' | 'text'>[], ...allowed: number[]): string {
  const wrong = replies.find(({ status }) => !allowed.includes(status));
  assert(!wrong, `status ${wrong?.status} ${wrong?.text.slice(0, 100)}`);
  const counts = allowed.map((status) => ({
    status,
    count: replies.filter((reply) => reply.status === status).length,
  }));
  return counts
    .filter(({ count }) => count > 0)
    .map(({ status, count }) => `${count} × ${status}`)
    .join(', ');
}

/** Starts them all at once, but for pauses in which the quiet tenant's requests can leave on time. */
export async function atOnce<T>(count: number, start: (at: number) => Promise<T>): Promise<T[]> {
  const started: Promise<T>[] = [];
  for (let at = 0; at < count; at++) {
    const one = start(at);
    one.catch(() => undefined);
    started.push(one);
    if (at % 10 === 9) await nextTurn();
  }
  return Promise.all(started);
}

/** Has so many clients send one call after another for as long as `work` runs. */
export async function whileSending(
  { client }: Stage,
  clients: number,
  call: Call,
  work: () => Promise<Reply>,
): Promise<{ reply: Reply; others: Reply[] }> {
  let isOver = false;
  const others = await atOnce(clients, () => client.send(call));
  const sending = atOnce(clients, async () => {
    while (!isOver) others.push(await client.send(call));
  });
  const [reply] = await Promise.all([work().finally(() => (isOver = true)), sending]);
  return { reply, others };
}

export async function countOf({ client }: Stage, type: string, query = ''): Promise<number> {
  const reply = await client.send({ path: `${CONTENT}/${type}/count${query}` });
  tally([reply], 200);
  return (JSON.parse(reply.text) as { total: number }).total;
}

export const rowsOf = ({ sized }: Stage, fill: Fill): number => sized(FULL_ROWS[fill]);
