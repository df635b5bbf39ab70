import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { proveCache } from './cache/proof.js';
import { FAULT_NAMES } from './faults.js';
import { runChaos, type Report } from './run.js';
import { RUNS, type Run } from './runs.js';

const NAMES = [...Object.keys(RUNS), 'cache'];
const USAGE = `npm run chaos -- [--seed 1] [--writes 20000] [--faults 200] [--reads 100000] [--minutes 60] [--only RUN,...]
Runs: ${NAMES.join(', ')}`;
const FINDING_NAMES: Record<string, string> = {
  duplicates: 'Duplicates',
  lost: 'Acknowledged writes lost',
  severalAnswers: 'Keys with several answers',
  failed: 'Keys with an error',
  held: 'Keys left held',
  missedEvents: 'Changes never acted on',
  strayEvents: 'Events of rolled-back work',
  actedTwice: 'Events acted on twice',
  outOfOrder: 'Events out of order',
  undelivered: 'Deliveries left over',
  stranded: 'Stranded orders',
  wrongEnding: 'Keys with the wrong ending',
  notOneOrder: 'Keys without exactly one order',
  notOneCharge: 'Paid without exactly one charge',
  notOneMail: 'Paid without exactly one mail',
  chargesStanding: 'Undone with a charge standing',
  refundedTwice: 'Orders refunded twice',
  wrongStock: 'Products with the wrong stock',
  strayCharges: 'Charges for no order',
  strayMails: 'Mails from rolled-back work',
  unfinished: 'Workflows unfinished or failed',
  keptForEver: 'Steps that never expire',
  leftInOutbox: 'Rows left in the outbox',
};
const PROGRESS_EVERY_MS = 5000;

function readArguments() {
  const { values } = parseArgs({
    options: {
      seed: { type: 'string', default: '1' },
      writes: { type: 'string', default: '20000' },
      faults: { type: 'string', default: '200' },
      reads: { type: 'string', default: '100000' },
      minutes: { type: 'string', default: '60' },
      only: { type: 'string' },
    },
  });
  const count = (name: 'writes' | 'faults' | 'reads' | 'minutes') => {
    if (/^[1-9]\d*$/.test(values[name])) return Number(values[name]);
    throw new Error(`--${name} must be a whole number above 0`);
  };
  const names = values.only?.split(',') ?? NAMES;
  const unknown = names.find((name) => !NAMES.includes(name));
  if (unknown !== undefined) throw new Error(`--only names "${unknown}", which is not a run`);
  const runs = names.flatMap((name) => RUNS[name] ?? []);
  const cacheReads = names.includes('cache') ? count('reads') : 0;
  const [writes, faults, limitMs] = [count('writes'), count('faults'), count('minutes') * 60_000];
  return { runs, cacheReads, plan: { seed: values.seed, writes, faults, limitMs } };
}

function print({ seconds, writes, faults, requests, findings, figures }: Report) {
  const keys = (found: string[]) =>
    found.length === 0 ? 0 : `${found.length}, such as ${found.slice(0, 3).join(', ')}`;
  const total = Object.values(faults).reduce((sum, count) => sum + count, 0);
  const kinds = Object.entries(FAULT_NAMES).flatMap(([kind, name]) =>
    kind in faults ? `${faults[kind as keyof typeof faults]} ${name}` : [],
  );
  const { ran, replayed, inProgress, unavailable, cutOff } = requests;
  const rows = [
    ['Writes', `${writes} in ${seconds} s`],
    ['Faults', `${total}: ${kinds.join(', ')}`],
    [
      'Requests',
      `${ran} ran, ${replayed} replayed, ${inProgress} got 409, ${unavailable} got 5xx, ${cutOff} got no answer`,
    ],
    ...Object.entries(figures),
    ...Object.entries(findings).map(([name, found]) => [FINDING_NAMES[name], keys(found)]),
  ];
  console.log(`\n${rows.map(([name, text]) => `  ${String(name).padEnd(34)}${text}\n`).join('')}`);
}

/** Why the run doesn't show what it should, if it doesn't. */
function faultOf({ finished, findings, figures }: Report, { mustFind, mustCount }: Run) {
  if (!finished) return 'it ran out of time; see --minutes';
  if (mustFind) {
    return findings[mustFind]!.length > 0 ? undefined : `it found none: ${FINDING_NAMES[mustFind]}`;
  }
  const broken = Object.values(findings).some((keys) => keys.length > 0);
  if (broken) return 'a promise was broken';
  const unmet = mustCount?.find((name) => !figures[name]);
  return unmet && `it was too short to count any: ${unmet}`;
}

async function main({ runs, cacheReads, plan }: ReturnType<typeof readArguments>) {
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}`;
  console.log(`Seed ${plan.seed}, on ${machine}`);
  for (const run of runs) {
    console.log(`\n${run.title}`);
    const size = {
      writes: Math.min(plan.writes, run.atMost?.writes ?? Infinity),
      faults: Math.min(plan.faults, run.atMost?.faults ?? Infinity),
    };
    let shownAt = 0;
    const onFault = (writes: number, faults: number) => {
      if (Date.now() - shownAt < PROGRESS_EVERY_MS) return;
      shownAt = Date.now();
      console.log(`  ${writes}/${size.writes} writes, ${faults}/${size.faults} faults`);
    };
    const report = await runChaos(run.scenario(), { ...plan, ...size, onFault });
    print(report);
    const fault = faultOf(report, run);
    console.log(fault ? `  FAILED: ${fault}` : '  Passed');
    if (fault) process.exitCode = 1;
  }
  if (cacheReads > 0 && !(await proveCache(cacheReads, plan.limitMs))) process.exitCode = 1;
}

let options;
try {
  options = readArguments();
} catch (error) {
  console.error(`${(error as Error).message}\nUsage: ${USAGE}`);
  process.exit(2);
}
await main(options);
