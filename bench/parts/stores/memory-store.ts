import assert from 'node:assert/strict';
import { ok } from '../../../test/support/api-client.js';
import type { Options } from '../../options.js';
import { MB, number, print, printTable, progress, spread } from '../../report/output.js';
import { pluck, ratios } from '../../report/statistics.js';
import { judge, type Target } from '../../report/targets.js';
import { startOrdersApp, storeStats } from '../../rig/orders-app.js';
import { OrdersLoad } from '../../rig/orders-load.js';
import { profile } from '../../rig/profile.js';
import { LONG_WARM_UP, planOf, warmUp } from '../../rig/rounds.js';
import type { Scope } from '../../rig/scope.js';
import { describeRounds, inRounds, type Turn } from '../../rig/turns.js';

const MOST_KEYS = 50_000;
const SAMPLES = 10;

export async function memoryStore(scope: Scope, options: Options): Promise<Target[]> {
  const full = new OrdersLoad(await startOrdersApp(scope, 'memory'), 'first-use');
  const heap = await heapAsKeysPass(full, options.quick ? 300 : MOST_KEYS);
  const empty = new OrdersLoad(await startOrdersApp(scope, 'memory'), 'first-use');
  return [...heap, await fullAgainstEmpty(full, empty, options)];
}

async function heapAsKeysPass(load: OrdersLoad, step: number): Promise<Target[]> {
  const { probe, client } = load.app;
  const rows = [];
  const heaps = [];
  for (let used = 0; used <= step * SAMPLES; used += step) {
    progress('stores: passing keys through the memory store', used, step * (SAMPLES + 1));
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

async function fullAgainstEmpty(
  full: OrdersLoad,
  empty: OrdersLoad,
  options: Options,
): Promise<Target> {
  const { rounds, seconds } = planOf(options, { rounds: 40, seconds: 0.1 });
  const label = 'stores, full against empty';
  const turn = async (load: OrdersLoad, length = seconds): Promise<Turn> => {
    if (load === empty) await ok(load.app.client.post('/store/empty'));
    return load.run({ seconds: length });
  };
  await warmUp(label, options.warmUpSeconds * LONG_WARM_UP, [full, empty], turn);
  const turns = await inRounds(label, rounds, [full, empty], turn);
  const [whenFull = [], whenEmpty = []] = turns.map((lane) => pluck(lane, 'cpuMicros'));

  print(`A first use on the memory store, over ${describeRounds({ rounds, seconds })}:`);
  printTable(
    ['Store', 'Server CPU, µs'],
    [
      ['Full', spread(whenFull)],
      ['Emptied before each turn', spread(whenEmpty)],
    ],
  );
  await profile(options, 'memory-store-full', full.app.probe, (length) => turn(full, length));
  const name = 'Memory store, CPU of a first use: full ÷ empty';
  return judge(name, ratios(whenFull, whenEmpty), { is: '≤', limit: 1.1, digits: 3 });
}
