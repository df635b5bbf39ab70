import { writeFileSync } from 'node:fs';
import type { Options } from '../../options.js';
import { print, printTable, progress, spread } from '../../report/output.js';
import { pluck } from '../../report/statistics.js';
import type { Target } from '../../report/targets.js';
import { FORM_LABELS, startOrdersApp, usesRedis } from '../../rig/orders-app.js';
import { CONNECTIONS, OrdersLoad } from '../../rig/orders-load.js';
import { outputFile } from '../../rig/paths.js';
import { profile } from '../../rig/profile.js';
import { LONG_WARM_UP, planOf, warmUp, type Plan } from '../../rig/rounds.js';
import { Scope } from '../../rig/scope.js';
import { describeRounds, inRounds } from '../../rig/turns.js';
import { takes, WORKLOAD_LABELS, type Cell } from './cell.js';
import { drawChart } from './chart.js';
import { compare } from './comparisons.js';
import { roundTrips } from './round-trips.js';

const REPLAYED_KEYS = 2000;
const CHART = 'bench/results/cost.svg';

export async function cost(options: Options): Promise<Target[]> {
  const { rounds, seconds } = planOf(options, { rounds: 40, seconds: 0.1 });
  const plan = { rounds: Math.ceil(rounds / options.processes), seconds };
  const cells: Cell[] = [];
  for (const workload of options.workloads) {
    const row = options.forms
      .filter((form) => takes(form, workload))
      .map((form) => ({ workload, form, turns: [] }));
    // Two processes of the same code differ by a few percent, by their luck with the compiler.
    for (let set = 1; set <= options.processes && row.length > 0; set++) {
      const label = `cost, ${workload}, processes ${set} of ${options.processes}`;
      const cpuProf = options.cpuProf && set === options.processes;
      await Scope.run((scope) => measure(scope, label, row, plan, { ...options, cpuProf }));
    }
    cells.push(...row);
  }

  print(
    `A 1 KiB JSON request and answer over ${CONNECTIONS} connections: ` +
      `${describeRounds({ rounds: plan.rounds * options.processes, seconds })}, spread over ` +
      `${options.processes} fresh process(es) for each row, each warmed up for ` +
      `${options.warmUpSeconds * LONG_WARM_UP} s. CPU is user and system time a request.`,
  );
  printCells(cells);
  writeFileSync(outputFile(CHART), drawChart(cells));
  print(`The chart is in \`${CHART}\`.`);
  return [...compare(cells), ...(await roundTrips(options))];
}

async function measure(
  scope: Scope,
  label: string,
  row: Cell[],
  plan: Plan,
  options: Options,
): Promise<void> {
  progress(`${label}: starting`);
  const loads = [];
  for (const { form, workload } of row) {
    const load = new OrdersLoad(await startOrdersApp(scope, form), workload);
    loads.push(await load.prepare(options.quick ? 100 : REPLAYED_KEYS));
  }
  await warmUp(label, options.warmUpSeconds * LONG_WARM_UP, loads, (load, seconds) =>
    load.run({ seconds }),
  );
  const turns = await inRounds(label, plan.rounds, loads, (load) => load.run(plan));
  row.forEach((cell, index) => cell.turns.push(...(turns[index] ?? [])));
  for (const load of loads) {
    const name = `cost-${load.workload}-${load.app.form}`;
    await profile(options, name, load.app.probe, (seconds) => load.run({ seconds }));
  }
}

function printCells(cells: Cell[]): void {
  printTable(
    ['Workload', 'Form', 'Server CPU, µs', 'Redis CPU, µs', 'Requests a second', 'p99, ms'],
    cells.map(({ workload, form, turns }) => [
      WORKLOAD_LABELS[workload],
      FORM_LABELS[form],
      spread(pluck(turns, 'cpuMicros')),
      usesRedis(form) && workload !== 'no-key' ? spread(pluck(turns, 'redisCpuMicros')) : '',
      spread(pluck(turns, 'perSecond')),
      spread(pluck(turns, 'p99Ms'), 1),
    ]),
  );
}
