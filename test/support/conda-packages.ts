import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const FOLDER = fileURLToPath(new URL('../../node_modules/.cache/onceward', import.meta.url));

/** The full path of a program that Debian lacks. Installs conda-forge's, or else says how to. */
export function requireCondaProgram(
  program: 'valkey-server' | 'weed',
  spec: string = program,
): string {
  const onPath = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, program));
  return onPath.find((path) => existsSync(path)) ?? install(spec, spec, program);
}

/** The full path of conda-forge's Node of that major version. */
export function requireCondaNode(major: number): string {
  return install(`node${major}`, `nodejs=${major}`, 'node');
}

function install(environment: string, spec: string, program: string): string {
  const prefix = join(FOLDER, environment);
  const path = join(prefix, 'bin', program);
  if (existsSync(path)) return path;

  mkdirSync(FOLDER, { recursive: true });
  const args = ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', spec];
  const { error, stderr } = spawnSync('micromamba', args, { encoding: 'utf8' });
  if (existsSync(path)) return path;
  const failure = error?.message ?? stderr.trim().split('\n').at(-1);
  throw new Error(
    `${spec} is needed, and could not be installed (${failure}).\n` +
      `Install it with: micromamba ${args.join(' ')}`,
  );
}
