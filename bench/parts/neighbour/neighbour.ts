import type { EngineName } from '../../../test/support/test-database.js';
import type { Options } from '../../options.js';
import { MB, number, print, printTable, progress } from '../../report/output.js';
import type { Target } from '../../report/targets.js';
import { ENGINE_LABELS } from '../../rig/cms-server.js';
import { Scope } from '../../rig/scope.js';
import { NOISES, SHARES } from './cases.js';
import { Databases } from './databases.js';
import { RATES } from './quiet-tenant.js';
import { HEAP_MB, runTrial } from './trial.js';
import { judgeAll, type Result } from './verdicts.js';

const CAP_MS = 180_000;

export async function neighbour(options: Options): Promise<Target[]> {
  print(
    `One tenant makes noise, while another reads an entry ${RATES.reads} times a second and ` +
      `creates ${RATES.writes} with keys, and each of the pod's probes runs ${RATES.probes} times. ` +
      `Each case has a fresh process, with a heap of ${HEAP_MB} MB.`,
  );
  printTable(
    ['Case', 'At the full size, the noisy tenant'],
    options.cases.map((name) => [name, NOISES[name].what]),
  );

  const targets: Target[] = [];
  for (const engine of options.engines) {
    const results = await Scope.run((scope) => measure(scope, engine, options));
    report(engine, results);
    targets.push(...judgeAll(engine, results));
  }
  return targets;
}

async function measure(
  scope: Scope,
  engine: EngineName,
  { cases, sizes }: Options,
): Promise<Result[]> {
  progress(`neighbour, ${engine}: installing`);
  const databases = await Databases.start(scope, engine);
  const results: Result[] = [];
  for (const name of cases) {
    for (const size of sizes) {
      const trial = { databases, noise: NOISES[name], share: SHARES[size], capMs: CAP_MS };
      progress(`neighbour, ${engine}: ${name}, ${size}`);
      results.push({ name, size, ...(await Scope.run((own) => runTrial(own, trial))) });
    }
  }
  return results;
}

function report(engine: EngineName, results: Result[]): void {
  print(`### ${ENGINE_LABELS[engine]}`);
  const header = ['Noisy answers', 'Reads', 'p99, ms', 'Failed reads, writes, probes'];
  printTable(
    ['Case', 'Size', ...header, 'Longest block, ms', 'Peak, MB', 'Work, ms'],
    results.map((result) => [
      result.name,
      result.size,
      oneLine(result.answers),
      number(result.reads),
      number(result.readP99Ms),
      [result.failedReads, result.failedWrites, result.failedProbes].join(', '),
      number(result.longestBlockMs),
      number(result.peakBytes / MB),
      result.workMs === undefined ? '' : number(result.workMs),
    ]),
  );

  for (const { name, size, failures } of results.filter(({ failures }) => failures.length > 0)) {
    print(`Failures beside ${name} (${size}): ${failures.map(oneLine).join('; ')}`);
  }
  if (engine === 'sqlite') {
    print('SQLite has one writer, so a write that waits 4 s behind a long one is refused.');
  }
}

const oneLine = (text: string): string => text.replaceAll(/\s+/g, ' ').slice(0, 120);
