import assert from 'node:assert/strict';
import type { Options } from '../../options.js';
import { MB, number, print, printTable, progress } from '../../report/output.js';
import { judge, type Target } from '../../report/targets.js';
import { startOrdersApp, storeStats } from '../../rig/orders-app.js';
import { OrdersLoad } from '../../rig/orders-load.js';
import { Scope } from '../../rig/scope.js';

const MOST_KEYS = 50_000;
const SAMPLES = 10;

export function memoryStore({ quick }: Options): Promise<Target[]> {
  return Scope.run(async (scope) => {
    const load = new OrdersLoad(await startOrdersApp(scope, 'memory'), 'first-use');
    return heapAsKeysPass(load, quick ? 300 : MOST_KEYS);
  });
}

async function heapAsKeysPass(load: OrdersLoad, step: number): Promise<Target[]> {
  const { probe, client } = load.app;
  const rows = [];
  const heaps = [];
  for (let used = 0; used <= step * SAMPLES; used += step) {
    progress('memory: passing keys through the memory store', used, step * (SAMPLES + 1));
    if (used > 0) await load.run({ count: step });
    const { total } = await storeStats(client);
    assert(total === Math.min(used, MOST_KEYS), `${total} keys were kept of ${used}`);
    const { heapAndBuffers, rss } = await probe.ask('memory');
    heaps.push(heapAndBuffers / MB);
    rows.push([number(used), number(total), number(heapAndBuffers / MB, 1), number(rss / MB)]);
  }
  print('The whole process on the memory store, after a full collection, with 1 KiB answers:');
  printTable(['Distinct keys used', 'Kept', 'Heap and buffers, MB', 'Resident, MB'], rows);

  const [, whenFull = NaN, ...later] = heaps;
  const size = `Memory store, the whole process's heap and buffers with ${number(step)} keys`;
  const level = `Memory store, most heap up to ${number(step * SAMPLES)} keys ÷ at ${number(step)}`;
  return [
    judge(size, whenFull, { is: '≤', limit: 120, unit: ' MB', digits: 1 }),
    judge(level, Math.max(...later) / whenFull, { is: '≤', limit: 1.1 }),
  ];
}
