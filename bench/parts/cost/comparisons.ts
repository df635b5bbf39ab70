import type { Workload } from '../../options.js';
import { median, ratios } from '../../report/statistics.js';
import { judge, type Target } from '../../report/targets.js';
import { FORM_LABELS } from '../../rig/orders-app.js';
import type { Turn } from '../../rig/turns.js';
import { PEERS, type Form } from '../../server/protocol.js';
import { WORKLOAD_LABELS, type Cell } from './cell.js';

const MEASURES = {
  'total CPU': (turn: Turn): number => turn.cpuMicros + turn.redisCpuMicros,
  "Redis's CPU": (turn: Turn): number => turn.redisCpuMicros,
  "the server's CPU": (turn: Turn): number => turn.cpuMicros,
};

interface Comparison {
  readonly workload: Workload;
  readonly measure: keyof typeof MEASURES;
  readonly ours: Form;
  /** The cheapest of these counts. */
  readonly others: readonly Form[];
  readonly limit: number;
}

const COMPARISONS: Comparison[] = [
  { workload: 'first-use', measure: 'total CPU', ours: 'redis', others: PEERS, limit: 1 },
  { workload: 'replay', measure: 'total CPU', ours: 'redis', others: PEERS, limit: 0.8 },
  { workload: 'first-use', measure: "Redis's CPU", ours: 'redis', others: ['peer'], limit: 1.5 },
  { workload: 'no-key', measure: "the server's CPU", ours: 'redis', others: ['noop'], limit: 1.03 },
  {
    workload: 'no-key',
    measure: "the server's CPU",
    ours: 'memory',
    others: ['noop'],
    limit: 1.03,
  },
  { workload: 'first-use', measure: 'total CPU', ours: 'redis', others: ['baseline'], limit: 1 },
  { workload: 'replay', measure: 'total CPU', ours: 'redis', others: ['baseline'], limit: 1 },
];

export function compare(cells: readonly Cell[]): Target[] {
  return COMPARISONS.flatMap(({ workload, measure, ours, others, limit }) => {
    const row = cells
      .filter((cell) => cell.workload === workload)
      .map(({ form, turns }) => ({ form, micros: turns.map(MEASURES[measure]) }))
      .sort((a, b) => median(a.micros) - median(b.micros));
    const top = row.find(({ form }) => form === ours);
    const bottom = row.find(({ form }) => others.includes(form));
    if (!top || !bottom) return [];
    const name = `${WORKLOAD_LABELS[workload]}, ${measure}: ${FORM_LABELS[ours]} ÷ ${FORM_LABELS[bottom.form]}`;
    return judge(name, ratios(top.micros, bottom.micros), { is: '≤', limit, digits: 3 });
  });
}
