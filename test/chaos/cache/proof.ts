import { raceOnCache } from './race.js';

type Report = Awaited<ReturnType<typeof raceOnCache>>;

const READS_OF_THE_CONTROL = 10_000;

function faultOf({ reads, hits, stale }: Report, wanted: number, invalidation: boolean) {
  if (reads < wanted) return 'it ran out of time; see --minutes';
  if (!invalidation) return stale.length > 0 ? undefined : 'it found no stale read';
  if (stale.length > 0) return 'a promise was broken';
  return hits < reads / 4 ? 'too few reads were hits to show anything' : undefined;
}

/** Runs the race and its control, prints both, and says whether both passed. */
export async function proveCache(reads: number, limitMs: number) {
  let passed = true;
  for (const invalidation of [true, false]) {
    console.log(
      invalidation
        ? '\nThe cache: two replicas on one database, with writers and readers racing'
        : '\nControl: the cache with no invalidation, so there must be stale reads',
    );
    const wanted = invalidation ? reads : Math.min(reads, READS_OF_THE_CONTROL);
    const report = await raceOnCache({ reads: wanted, limitMs, invalidation });
    const [example] = report.stale;
    console.log(`  ${report.reads} reads, ${report.hits} of them hits; ${report.writes} writes`);
    console.log(`  ${report.stale.length} stale reads${example ? `, such as: ${example}` : ''}`);
    const fault = faultOf(report, wanted, invalidation);
    console.log(fault ? `  FAILED: ${fault}` : '  Passed');
    passed &&= !fault;
  }
  return passed;
}
