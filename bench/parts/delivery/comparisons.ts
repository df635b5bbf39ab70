import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { ok } from '../../../test/support/api-client.js';
import type { EngineName } from '../../../test/support/test-database.js';
import { eventually } from '../../../test/support/waiting.js';
import { Subscriber, TO_LOOPBACK } from '../../../test/webhooks/subscriber.js';
import { FEATURES } from '../../../src/cms/platform/config/features.js';
import { closedLoop, type Operation } from '../../load/closed-loop.js';
import { expectAnswer, requestText } from '../../load/http.js';
import type { Options } from '../../options.js';
import { number, progress } from '../../report/output.js';
import { startCms, type CmsServer } from '../../rig/cms-server.js';
import { creating, newPost, POSTS } from '../../rig/posts.js';
import { planOf, warmUp, type Plan } from '../../rig/rounds.js';
import type { Scope } from '../../rig/scope.js';
import { inRounds, takeTurn, type Turn } from '../../rig/turns.js';

export const CONNECTIONS = 16;

const OF_DELIVERY = ['webhook', 'request-capture', 'cache'];
const CAPTURES = '/api/admin/request-captures';

interface Side {
  readonly name: string;
  readonly server: CmsServer;
  readonly operation: Operation;
  /** Runs a turn's load, with whatever must come before and after it. */
  readonly around?: (load: () => Promise<Turn>) => Promise<Turn>;
}

interface Measured {
  readonly name: string;
  readonly turns: Turn[];
}

export interface Comparison {
  readonly what: string;
  /** The second is divided by the first. */
  readonly sides: readonly [Measured, Measured];
  readonly limit: number;
  readonly note?: string;
}

export async function unused(
  scope: Scope,
  engine: EngineName,
  options: Options,
): Promise<Comparison> {
  const side = async (name: string, features: readonly string[]): Promise<Side> => {
    progress(`delivery, ${engine}, ${name}: starting`);
    const server = await startCms(scope, engine, { env: { LYEVE_PLUGINS: features.join() } });
    return { name, server, operation: creating(server, true) };
  };
  const off = await side(
    'off',
    FEATURES.filter((name) => !OF_DELIVERY.includes(name)),
  );
  const on = await side('on but unused', FEATURES);
  const sides = await measure(engine, options, { rounds: 12, seconds: 0.15 }, [off, on]);
  return { what: 'creates', sides, limit: 0.97 };
}

export async function hanging(
  scope: Scope,
  engine: EngineName,
  options: Options,
): Promise<Comparison> {
  progress(`delivery, ${engine}, subscribers: starting`);
  const side = async (name: string, hangs: boolean): Promise<Side> => {
    const server = await startCms(scope, engine, { env: TO_LOOPBACK });
    const healthy = scope.own(await Subscriber.start());
    await healthy.subscribe(server.admin);
    if (hangs) {
      const silent = scope.own(await Subscriber.start());
      silent.answer = () => undefined;
      await silent.subscribe(server.admin);
    }
    // The clock runs until the healthy subscriber has heard of every create.
    const around = async (load: () => Promise<Turn>): Promise<Turn> => {
      const startedAt = performance.now();
      const turn = await load();
      while (healthy.requests.length < turn.count) {
        assert(performance.now() - startedAt < 120_000, 'The healthy subscriber missed a create');
        await sleep(1);
      }
      healthy.requests.length = 0;
      const seconds = (performance.now() - startedAt) / 1000;
      return { ...turn, seconds, perSecond: turn.count / seconds };
    };
    return { name, server, operation: creating(server, true), around };
  };
  const alone = await side('a healthy subscriber', false);
  const beside = await side('a healthy and a hanging one', true);
  const sides = await measure(engine, options, { rounds: 6, seconds: 0.25 }, [alone, beside]);
  return { what: 'delivered creates', sides, limit: 0.95 };
}

export async function capturing(
  scope: Scope,
  engine: EngineName,
  options: Options,
): Promise<Comparison> {
  progress(`delivery, ${engine}, capture: starting`);
  const server = await startCms(scope, engine);
  const { admin, authorization } = server;
  const { id } = (await ok(admin.post(POSTS, { data: newPost() }))) as { id: string };
  const read = requestText('GET', `${POSTS}/${id}`, { authorization });
  const operation: Operation = async (connection) => {
    const answer = await connection.send(read);
    expectAnswer(answer, 200, answer.body.includes(id));
  };
  const counted = async (outcome: string): Promise<number> => {
    const series = new RegExp(`^onceward_request_captures_total{outcome="${outcome}"} (.+)`, 'm');
    return Number(series.exec((await admin.get('/metrics')).text)?.[1]);
  };

  let picked = 0;
  const around = async (load: () => Promise<Turn>): Promise<Turn> => {
    const wanted = { route_pattern: '/api/*' };
    const rule = (await ok(admin.post(`${CAPTURES}/rules`, wanted))) as { id: string };
    const turn = await load();
    await ok(admin.delete(`${CAPTURES}/rules/${rule.id}`));
    picked += turn.count;
    await eventually(async () => {
      assert.equal((await counted('stored')) + (await counted('dropped')), picked);
    });
    return turn;
  };
  // Turns are long, since the last batch of each is stored after its clock has stopped.
  const sides = await measure(engine, options, { rounds: 2, seconds: 1 }, [
    { name: 'capturing nothing', server, operation },
    { name: 'capturing everything', server, operation, around },
  ]);
  const note = `${number((100 * (await counted('dropped'))) / picked)}% were dropped`;
  return { what: 'reads', sides, limit: 0.85, note };
}

async function measure(
  engine: EngineName,
  options: Options,
  usual: Plan,
  sides: readonly [Side, Side],
): Promise<[Measured, Measured]> {
  const label = `delivery, ${engine}, ${sides[1].name}`;
  const plan = planOf(options, usual);
  const turn = ({ server, operation, around }: Side, seconds = plan.seconds): Promise<Turn> => {
    const load = (): Promise<Turn> =>
      takeTurn(server.probe, undefined, () =>
        closedLoop(server.pool, { connections: CONNECTIONS, seconds }, operation),
      );
    return around ? around(load) : load();
  };
  await warmUp(label, options.warmUpSeconds * 0.75, sides, turn);
  const [base = [], tried = []] = await inRounds(label, plan.rounds, sides, turn);
  return [
    { name: sides[0].name, turns: base },
    { name: sides[1].name, turns: tried },
  ];
}
