import { readFileSync } from 'node:fs';
import type { Profiler } from 'node:inspector';
import type { Options } from '../options.js';
import { number, print, printTable, progress } from '../report/output.js';
import { outputFile } from './paths.js';
import type { ProbeClient } from './probe-client.js';

const ROWS = 15;

/**
 * With --cpu-prof, profiles a warm server under its load and nothing else. That is a turn of its
 * own after the rounds, so that the profiler's cost is in no figure.
 */
export async function profile(
  { cpuProf, quick }: Options,
  name: string,
  probe: ProbeClient,
  load: (seconds: number) => Promise<{ count: number }>,
): Promise<void> {
  if (!cpuProf) return;
  progress(`profiling ${name}`);
  const path = `bench/results/${name}.cpuprofile`;
  const file = outputFile(path);
  await probe.ask('startProfile');
  const { count } = await load(quick ? 1 : 5);
  await probe.ask('stopProfile', file);

  const { nodes } = JSON.parse(readFileSync(file, 'utf8')) as Profiler.Profile;
  const busy = nodes.filter(({ callFrame }) => callFrame.functionName !== '(idle)');
  const byOrigin = shares(busy, ({ url, functionName }) => originOf(url) ?? functionName);
  const byFunction = shares(busy, ({ url, functionName, lineNumber }) =>
    url ? `${functionName} ${shortPath(url)}:${lineNumber + 1}` : functionName,
  );
  print(`Self time in \`${path}\` (${number(count)} requests):`);
  printTable(
    ['Where', 'Share', 'Function', 'Share'],
    byFunction.slice(0, ROWS).map((row, rank) => [...(byOrigin[rank] ?? ['', '']), ...row]),
  );
}

function shares(
  nodes: Profiler.ProfileNode[],
  nameOf: (frame: Profiler.ProfileNode['callFrame']) => string,
): string[][] {
  const hits = new Map<string, number>();
  let total = 0;
  for (const { callFrame, hitCount = 0 } of nodes) {
    const name = nameOf(callFrame);
    hits.set(name, (hits.get(name) ?? 0) + hitCount);
    total += hitCount;
  }
  return [...hits]
    .sort(([, a], [, b]) => b - a)
    .map(([name, count]) => [name, `${number((100 * count) / total, 1)}%`]);
}

function shortPath(url: string): string {
  return url.replace(url.includes('/node_modules/') ? /.*\/node_modules\// : /.*\/dist\//, '');
}

function originOf(url: string): string | undefined {
  if (url.startsWith('node:')) return 'Node';
  return /^(@[^/]+\/)?[^/]+/.exec(shortPath(url))?.[0];
}
