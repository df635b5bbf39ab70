import { execFileSync } from 'node:child_process';
import { cpSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Options } from '../options.js';
import { progress } from '../report/output.js';
import { PEERS } from '../server/protocol.js';
import { BASELINE_COPY, fromRoot } from './paths.js';

const TIMEOUT_MS = 600_000;

/** Compiles the servers, so that they run on plain Node, and installs the peers that are needed. */
export function prepare({ build, parts, forms, baseline }: Options): void {
  progress('building');
  if (build) execute('npm', ['run', 'build']);
  compile('bench/tsconfig.server.json');
  if (baseline) {
    rmSync(fromRoot(BASELINE_COPY), { recursive: true, force: true });
    cpSync(join(baseline, 'dist'), fromRoot(BASELINE_COPY), { recursive: true });
  }

  const needsPeer = parts.includes('cost') && forms.some((form) => PEERS.includes(form));
  // It asks for Nest 9 or 10. Without that copy it finds ours, as every other form does.
  if (needsPeer) install('bench/peer', '--legacy-peer-deps');
  if (parts.includes('outbox')) install('bench/graphile');
  if (parts.includes('dbos')) {
    install('bench/dbos');
    compile('bench/dbos');
  }
  if (parts.includes('entry-points')) {
    install('bench/entry-points', '--loglevel=error');
    compile('bench/entry-points');
    // The module finds its optional peers only from beside them.
    const copy = fromRoot('bench/entry-points/dist/idempotency');
    cpSync(fromRoot('dist/idempotency'), copy, { recursive: true });
  }
  // These ask for Node 22, which they get to run on.
  for (const peer of ['strapi', 'payload'] as const) {
    if (parts.includes(peer)) install(`bench/${peer}`, '--loglevel=error');
  }
}

function compile(project: string): void {
  execute(process.execPath, ['node_modules/typescript/bin/tsc', '-p', project]);
}

function install(folder: string, ...flags: string[]): void {
  const installedAt = changedAt(`${folder}/node_modules/.package-lock.json`);
  if (installedAt >= changedAt(`${folder}/package-lock.json`)) return;
  progress(`installing ${folder}`);
  execute('npm', ['ci', ...flags, '--ignore-scripts', '--no-audit'], folder);
}

function execute(program: string, args: string[], folder = ''): void {
  const stdio = ['ignore' as const, process.stderr, process.stderr];
  execFileSync(program, args, { cwd: fromRoot(folder), stdio, timeout: TIMEOUT_MS });
}

function changedAt(path: string): number {
  return statSync(fromRoot(path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
}
