import type { EngineName } from '../../../test/support/test-database.js';
import { MB } from '../../report/output.js';
import { sum } from '../../report/statistics.js';
import { judge, type Goal, type Target } from '../../report/targets.js';
import { ENGINE_LABELS } from '../../rig/cms-server.js';
import type { CaseName, Size } from './cases.js';
import { readPod } from './pod.js';
import type { Measured } from './trial.js';

/** A read p99 beyond which the quiet tenant counts as stalled. */
const STALLED_MS = 500;

const NONE: Goal = { is: '=', limit: 0, digits: 0 };

export interface Result extends Measured {
  readonly name: CaseName;
  readonly size: Size;
}

export function judgeAll(engine: EngineName, results: Result[]): Target[] {
  const label = `Noisy neighbour, ${ENGINE_LABELS[engine]}`;
  const total = (what: string, count: (result: Result) => number): Target =>
    judge(`${label}: ${what}`, sum(results.map(count)), NONE);
  const worst = (what: string, figure: (result: Result) => number, goal: Goal): Target => {
    const most = Math.max(...results.map(figure));
    const where = results.find((result) => Object.is(figure(result), most))?.name;
    return judge(`${label}: ${what} (${where})`, most, { ...goal, digits: 0 });
  };
  const podMb = Math.floor(readPod().memoryBytes / MB);

  return [
    total('cases with a wrong answer', ({ isRight }) => Number(!isRight)),
    total('failed reads', ({ failedReads }) => failedReads),
    total('failed probes', ({ failedProbes }) => failedProbes),
    ...(engine === 'postgres' ? [total('failed writes', ({ failedWrites }) => failedWrites)] : []),
    worst('longest block', (r) => r.longestBlockMs, { is: '≤', limit: 250, unit: ' ms' }),
    worst('peak memory', (r) => r.peakBytes / MB, { is: '≤', limit: podMb, unit: ' MB' }),
    worst('read p99', (r) => r.readP99Ms, { is: '≤', limit: STALLED_MS, unit: ' ms' }),
    ...results.flatMap(({ name, size, workMs }) => {
      const tenth = results.find((other) => other.name === name && other.size === 'tenth');
      if (size !== 'full' || tenth?.workMs === undefined) return [];
      const what = `${label}, ${name}: time at ten times the rows`;
      return judge(what, (workMs ?? NaN) / tenth.workMs, { is: '≤', limit: 12, digits: 1 });
    }),
  ];
}
