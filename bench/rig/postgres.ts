import { readFileSync } from 'node:fs';
import type { TestDatabase } from '../../test/support/test-database.js';
import { sum } from '../report/statistics.js';

const MICROS_A_TICK = 10_000;

/** Gives a way to read the CPU time so far of all of a PostgreSQL's processes. It needs Linux. */
export async function watchPostgresCpu(database: TestDatabase): Promise<() => number> {
  const [row] = (await database.query(
    `select split_part(pg_read_file('postmaster.pid'), E'\\n', 1) as pid`,
  )) as [{ pid: string }];
  const { pid } = row;
  return () => {
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];
    return sum([...children, pid].map(ticksOf)) * MICROS_A_TICK;
  };
}

/** User and system time, with that of the children that have ended. */
function ticksOf(pid: string): number {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return sum(fields.slice(11, 15).map(Number));
  } catch {
    // It has just ended, so its time is now its parent's.
    return 0;
  }
}
