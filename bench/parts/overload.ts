import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { EngineName } from '../../test/support/test-database.js';
import { closedLoop, type Operation } from '../load/closed-loop.js';
import { expectAnswer } from '../load/http.js';
import { openLoop } from '../load/open-loop.js';
import type { Options } from '../options.js';
import { countOthers, printOutcomes } from '../report/outcomes.js';
import { number, print, progress } from '../report/output.js';
import { quantile } from '../report/statistics.js';
import { judge, type Target } from '../report/targets.js';
import { countRows, ENGINE_LABELS, startCms, type CmsServer } from '../rig/cms-server.js';
import { createRequest, expectCreated, newPost } from '../rig/posts.js';
import { startRedis } from '../rig/redis.js';
import { Scope } from '../rig/scope.js';

const OVERLOAD = 4;
const CONNECTIONS = 16;
const [CREATED, SHED] = ['201', '503'];
const RECOVERY_LIMIT_MS = 60_000;

export async function overload(options: Options): Promise<Target[]> {
  const targets = [];
  for (const engine of options.engines) {
    targets.push(...(await Scope.run((scope) => measure(scope, engine, options))));
  }
  return targets;
}

async function measure(scope: Scope, engine: EngineName, options: Options): Promise<Target[]> {
  const seconds = options.durationSeconds ?? (options.quick ? 1 : 8);
  const capacitySeconds = options.quick ? 0.5 : 2;
  progress(`overload, ${engine}: finding its capacity`);
  const server = await startCms(scope, engine, { redis: await startRedis(scope) });
  const client = new Client(server);
  await client.capacity(options.warmUpSeconds / 2);
  const before = await client.capacity(capacitySeconds);
  assert(before > 0, 'The server made no entry even before the overload');

  progress(`overload, ${engine}: ${number(before * OVERLOAD)} requests a second`);
  const started = performance.now();
  const outcomes = await openLoop(
    server.pool,
    { perSecond: before * OVERLOAD, seconds },
    client.create,
  );
  const drained = (performance.now() - started) / 1000;
  server.pool.stop();
  await client.untilPrompt((1000 * CONNECTIONS) / before);
  const recovery = (performance.now() - started) / 1000 - seconds;
  const after = await client.capacity(capacitySeconds);

  const unanswered = countOthers(outcomes, [CREATED, SHED]);
  const unacknowledged = (await countRows(server, 'entries')) - client.created;
  assert(unacknowledged >= 0, 'A create that was acknowledged is not in the database');
  assert(unacknowledged <= unanswered, 'A create that was refused is in the database');

  const name = ENGINE_LABELS[engine];
  print(
    `${name} and Redis take ${number(before)} keyed creates a second. They were sent ${OVERLOAD} ` +
      `times that for ${seconds} s, whether answered or not, and meanwhile made ` +
      `${number((outcomes.get(CREATED)?.length ?? 0) / drained)} a second. Afterwards they took ` +
      `${number(after)}. A latency counts from when its request was due.`,
  );
  printOutcomes(outcomes);
  const p99 = (outcome: string, limit: number): Target[] => {
    const latencies = outcomes.get(outcome);
    const goal = { is: '≤', limit, unit: ' ms', digits: 0 } as const;
    return latencies
      ? [judge(`${name} overloaded: p99 of a ${outcome}`, quantile(latencies, 0.99), goal)]
      : [];
  };
  return [
    judge(`${name} overloaded: neither a 201 nor a 503`, unanswered, {
      is: '=',
      limit: 0,
      digits: 0,
    }),
    ...p99(SHED, 1000),
    ...p99(CREATED, 5000),
    judge(`${name} overloaded: from the load's end to a prompt 201`, recovery, {
      is: '≤',
      limit: 5,
      unit: ' s',
    }),
    judge(`${name} overloaded: capacity after ÷ before`, after / before, { is: '≥', limit: 0.8 }),
  ];
}

/** Makes keyed creates, names what came of each, and counts the 201s. */
class Client {
  created = 0;

  constructor(private readonly server: CmsServer) {}

  readonly create: Operation<string> = async (connection) => {
    const post = newPost();
    const answer = await connection.send(createRequest(this.server, post, randomUUID()));
    if (answer.status === 503) {
      expectAnswer(answer, 503, /\r\nretry-after: /i.test(answer.head));
      return SHED;
    }
    if (answer.status !== 201) return `${answer.status} ${answer.body}`;
    expectCreated(answer, post, true);
    this.created++;
    return CREATED;
  };

  /** 201s a second. */
  async capacity(seconds: number): Promise<number> {
    const before = this.created;
    const limit = { connections: CONNECTIONS, seconds };
    const { count, perSecond } = await closedLoop(this.server.pool, limit, this.create);
    return (perSecond * (this.created - before)) / count;
  }

  /** Waits for a 201 that takes no longer than they did before the overload, for a minute at most. */
  async untilPrompt(usualMs: number): Promise<void> {
    const deadline = Date.now() + RECOVERY_LIMIT_MS;
    while (Date.now() < deadline) {
      const sentAt = Date.now();
      const outcome = await this.server.pool.use(this.create);
      if (outcome === CREATED && Date.now() - sentAt < usualMs) return;
      await sleep(50);
    }
  }
}
