import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const FOLDER = fileURLToPath(new URL('../../node_modules/.cache/onceward', import.meta.url));

/** The full path of a program that Debian lacks. Installs conda-forge's, or else says how to. */
export function requireCondaProgram(program: 'valkey-server'): string {
  const prefix = join(FOLDER, program);
  const locate = () =>
    [...(process.env.PATH ?? '').split(delimiter), join(prefix, 'bin')]
      .map((folder) => join(folder, program))
      .find((path) => existsSync(path));
  const present = locate();
  if (present) return present;

  mkdirSync(FOLDER, { recursive: true });
  const args = ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', program];
  const { error, stderr } = spawnSync('micromamba', args, { encoding: 'utf8' });
  const installed = locate();
  if (installed) return installed;
  const failure = error?.message ?? stderr.trim().split('\n').at(-1);
  throw new Error(
    `The tests need ${program}, which is not on PATH and could not be installed (${failure}).\n` +
      `Put it on PATH, or install it with: micromamba ${args.join(' ')}`,
  );
}
