import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const FOLDER = fileURLToPath(new URL('../../node_modules/.cache/onceward', import.meta.url));

/** The full path of a program that Debian lacks. Installs conda-forge's, or else says how to. */
export function requireCondaProgram(program: string, spec = program): string {
  const onPath = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, program));
  return onPath.find((path) => existsSync(path)) ?? install(spec, spec, program);
}

/** The full path of conda-forge's Node of that major version. */
export function requireCondaNode(major: number): string {
  return install(`node${major}`, `nodejs=${major}`, 'node');
}

/** The full path of conda-forge's MySQL. A `mysqld` on PATH may be MariaDB's. */
export function requireCondaMySql(): string {
  return install('mysql-server', 'mysql-server', 'mysqld');
}

function install(environment: string, spec: string, program: string): string {
  const prefix = join(FOLDER, environment);
  const path = join(prefix, 'bin', program);
  if (existsSync(path)) return path;

  mkdirSync(FOLDER, { recursive: true });
  const argsFor = (folder: string) => [
    'create',
    '-y',
    '-q',
    '-p',
    folder,
    '-c',
    'conda-forge',
    spec,
  ];
  // Two test workers may install at once, and an environment can't be moved: the first is linked.
  const draft = `${prefix}-${randomUUID()}`;
  const { error, status, stderr } = spawnSync('micromamba', argsFor(draft), { encoding: 'utf8' });
  try {
    if (status !== 0) {
      const failure = error?.message ?? stderr.trim().split('\n').at(-1);
      throw new Error(
        `${spec} is needed, and could not be installed (${failure}).\n` +
          `Install it with: micromamba ${argsFor(prefix).join(' ')}`,
      );
    }
    // The link leads nowhere once the checkout has been moved.
    if (!existsSync(prefix)) rmSync(prefix, { force: true });
    symlinkSync(draft, prefix);
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    if (!existsSync(path)) throw error;
  }
  return path;
}
