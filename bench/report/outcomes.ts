import type { Outcomes } from '../load/open-loop.js';
import { number, printTable } from './output.js';
import { quantile, sum } from './statistics.js';

const MOST_ROWS = 12;

/** The commonest outcomes of an open-loop load. */
export function printOutcomes(outcomes: Outcomes): void {
  const commonest = [...outcomes].sort(([, a], [, b]) => b.length - a.length).slice(0, MOST_ROWS);
  printTable(
    ['Outcome', 'Requests', 'p50, ms', 'p99, ms', 'Slowest, ms'],
    commonest.map(([outcome, latencies]) => [
      outcome.replaceAll(/\s+/g, ' ').slice(0, 100),
      number(latencies.length),
      ...[0.5, 0.99, 1].map((share) => number(quantile(latencies, share))),
    ]),
  );
}

export function countOthers(outcomes: Outcomes, expected: readonly string[]): number {
  const others = [...outcomes].filter(([outcome]) => !expected.includes(outcome));
  return sum(others.map(([, latencies]) => latencies.length));
}
