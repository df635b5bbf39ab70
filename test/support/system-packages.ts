import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** Unlike `mariadb-server`, these start no service. */
const MARIADB = 'mariadb-server-core mariadb-client-core';

/** Each program that tests start, with the Debian package that has it. */
const DEBIAN_PACKAGES = {
  'redis-server': 'redis-server',
  'redis-cli': 'redis-tools',
  initdb: 'postgresql',
  postgres: 'postgresql',
  pg_ctl: 'postgresql',
  pg_dump: 'postgresql',
  pg_restore: 'postgresql',
  psql: 'postgresql',
  mariadbd: MARIADB,
  'mariadb-install-db': MARIADB,
  pgbouncer: 'pgbouncer',
  nginx: 'nginx-light',
  chromium: 'chromium',
  openssl: 'openssl',
  curl: 'curl',
  bwrap: 'bubblewrap',
};

export type Program = keyof typeof DEBIAN_PACKAGES;

const POSTGRESQL_ROOT = '/usr/lib/postgresql';

/** The program's full path. Installs it where that is possible, or else says how to. */
export function requireProgram(program: Program): string {
  const present = locate(program);
  if (present) return present;

  const debianPackage = DEBIAN_PACKAGES[program];
  const failure = install(debianPackage);
  const installed = locate(program);
  if (installed) return installed;
  throw new Error(
    `The tests need ${program}, which is not on PATH and could not be installed (${failure}).\n` +
      `Install it with: sudo apt-get update && sudo apt-get install -y ${debianPackage}`,
  );
}

function locate(program: string) {
  return [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin', ...postgresqlFolders()]
    .map((folder) => join(folder, program))
    .find((path) => existsSync(path));
}

/** Debian keeps PostgreSQL's server programs off PATH, in a folder for each version. */
function postgresqlFolders() {
  if (!existsSync(POSTGRESQL_ROOT)) return [];
  return readdirSync(POSTGRESQL_ROOT)
    .sort((a, b) => Number(b) - Number(a))
    .map((version) => join(POSTGRESQL_ROOT, version, 'bin'));
}

/** Runs apt, and gives what to blame if the program is still missing afterwards. */
function install(debianPackage: string) {
  const apt = locate('apt-get');
  if (!apt) return 'this system has no apt-get';

  const script =
    'apt-get update -qq; DEBIAN_FRONTEND=noninteractive ' +
    `apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=300 ${debianPackage}`;
  // Test workers take turns. Locking apt's own file leaves no lock file for anyone to own.
  const locked = ['flock', '--close', apt, 'sh', '-c', script];
  const [command, ...args] = process.getuid?.() === 0 ? locked : ['sudo', '-n', ...locked];
  const { error, stderr } = spawnSync(command!, args, {
    encoding: 'utf8',
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  return error?.message ?? (stderr.trim().split('\n').at(-1) || 'the package does not have it');
}
