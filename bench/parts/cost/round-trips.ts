import { TcpProxy } from '../../../test/support/tcp-proxy.js';
import type { Options, Workload } from '../../options.js';
import { number, print, printTable, progress } from '../../report/output.js';
import { judge, type Target } from '../../report/targets.js';
import { FORM_LABELS, startOrdersApp, usesRedis } from '../../rig/orders-app.js';
import { OrdersLoad } from '../../rig/orders-load.js';
import { startRedis } from '../../rig/redis.js';
import { Scope } from '../../rig/scope.js';
import type { Form } from '../../server/protocol.js';
import { takes, WORKLOAD_LABELS } from './cell.js';

const REQUESTS = 100;
const GOALS: Record<Workload, number> = { 'no-key': 0, 'first-use': 2, replay: 1 };

export async function roundTrips({ forms, workloads }: Options): Promise<Target[]> {
  const rows = [];
  const targets = [];
  for (const form of forms.filter(usesRedis)) {
    progress(`cost: counting round trips of ${form}`);
    const own = workloads.filter((workload) => takes(form, workload));
    const counts = await Scope.run((scope) => count(scope, form, own));
    const cells = workloads.map((workload) => counts.get(workload));
    rows.push([
      FORM_LABELS[form],
      ...cells.map((trips) => (trips === undefined ? '' : number(trips, 2))),
    ]);
    for (const [workload, trips] of form === 'redis' ? counts : []) {
      const name = `${WORKLOAD_LABELS[workload]}, Redis round trips`;
      targets.push(judge(name, trips, { is: '=', limit: GOALS[workload] }));
    }
  }
  if (rows.length === 0) return [];
  print(`Redis round trips a request, counted at a proxy over ${REQUESTS} requests in a row:`);
  printTable(['Form', ...workloads.map((workload) => WORKLOAD_LABELS[workload])], rows);
  return targets;
}

/** With one request at a time nothing is batched, so each write to Redis is one round trip. */
async function count(
  scope: Scope,
  form: Form,
  workloads: readonly Workload[],
): Promise<Map<Workload, number>> {
  const redis = await startRedis(scope);
  const proxy = scope.own(await TcpProxy.start(redis.port));
  const app = await startOrdersApp(scope, form, `redis://127.0.0.1:${proxy.port}`);
  const counts = new Map<Workload, number>();
  for (const workload of workloads) {
    const load = await new OrdersLoad(app, workload).prepare(REQUESTS);
    let writes = 0;
    proxy.onRequest = () => writes++;
    await load.run({ connections: 1, count: REQUESTS });
    counts.set(workload, writes / REQUESTS);
  }
  return counts;
}
