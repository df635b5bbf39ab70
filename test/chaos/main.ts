import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { runChaos, type Report } from './run.js';

const USAGE =
  'npm run chaos -- [--seed 1] [--writes 20000] [--faults 200] [--minutes 60] [--only ledger|control]';
const PROGRESS_EVERY_MS = 5000;

function readArguments() {
  const { values } = parseArgs({
    options: {
      seed: { type: 'string', default: '1' },
      writes: { type: 'string', default: '20000' },
      faults: { type: 'string', default: '200' },
      minutes: { type: 'string', default: '60' },
      only: { type: 'string' },
    },
  });
  const count = (name: 'writes' | 'faults' | 'minutes') => {
    if (/^[1-9]\d*$/.test(values[name])) return Number(values[name]);
    throw new Error(`--${name} must be a whole number above 0`);
  };
  const runs = ['ledger', 'control'].filter((run) => run === (values.only ?? run));
  if (runs.length === 0) throw new Error('--only must be ledger or control');
  const [writes, faults, limitMs] = [count('writes'), count('faults'), count('minutes') * 60_000];
  return { runs, plan: { seed: values.seed, writes, faults, limitMs } };
}

function print({ seconds, writes, faults, requests, keysHeld, findings }: Report) {
  const keys = (found: string[]) =>
    found.length === 0 ? 0 : `${found.length}, such as ${found.slice(0, 3).join(', ')}`;
  console.log(`
  Writes                    ${writes} in ${seconds} s
  Faults                    ${faults.total}: ${faults.kill} kills, ${faults.pause} pauses, ${faults.wipe} Redis wipes, ${faults.restart} Redis restarts
  Requests                  ${requests.ran} ran, ${requests.replayed} replayed, ${requests.inProgress} got 409, ${requests.unavailable} got 503, ${requests.cutOff} got no answer
  Duplicates                ${keys(findings.duplicates)}
  Acknowledged writes lost  ${keys(findings.lost)}
  Keys with several answers ${keys(findings.severalAnswers)}
  Keys with an error        ${keys(findings.failed)}
  Keys left held            ${keysHeld}
`);
}

/** Why the run doesn't show what it should, if it doesn't. */
function faultOf({ finished, findings, keysHeld }: Report, ledger: boolean) {
  if (!finished) return 'it ran out of time; see --minutes';
  if (!ledger) return findings.duplicates.length > 0 ? undefined : 'it found no duplicate';
  const broken = keysHeld > 0 || Object.values(findings).some((keys) => keys.length > 0);
  return broken ? 'a promise was broken' : undefined;
}

async function main({ runs, plan }: ReturnType<typeof readArguments>) {
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}`;
  console.log(`Seed ${plan.seed}, on ${machine}`);
  for (const run of runs) {
    const ledger = run === 'ledger';
    console.log(ledger ? '\nWith the ledger' : '\nControl: no ledger, so there must be duplicates');
    let shownAt = 0;
    const onFault = (writes: number, faults: number) => {
      if (Date.now() - shownAt < PROGRESS_EVERY_MS) return;
      shownAt = Date.now();
      console.log(`  ${writes}/${plan.writes} writes, ${faults}/${plan.faults} faults`);
    };
    const report = await runChaos({ ...plan, ledger, onFault });
    print(report);
    const fault = faultOf(report, ledger);
    console.log(fault ? `  FAILED: ${fault}` : '  Passed');
    if (fault) process.exitCode = 1;
  }
}

let options;
try {
  options = readArguments();
} catch (error) {
  console.error(`${(error as Error).message}\nUsage: ${USAGE}`);
  process.exit(2);
}
await main(options);
