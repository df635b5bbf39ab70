import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { endWithThisProcess } from './child-process.js';
import { freePort } from './network.js';
import { requireProgram } from './system-packages.js';
import { eventually } from './waiting.js';

export interface PostgresOptions {
  /** Flush commits to disk, as in production. Only a benchmark can tell the difference. */
  durable?: boolean;
}

/** A real PostgreSQL in a temporary folder, on a free loopback port. */
export class PostgresServer {
  private child?: ChildProcess;
  private databases = 0;
  private paused: number[] = [];

  private constructor(
    readonly port: number,
    private readonly folder: string,
    private readonly options: PostgresOptions,
  ) {}

  static async start(options: PostgresOptions = {}) {
    const initdb = requireProgram('initdb');
    const folder = mkdtempSync(join(tmpdir(), 'onceward-postgres-'));
    const user = unprivileged();
    if (user) chownSync(folder, user.uid, user.gid);
    const args = ['-D', folder, '-U', 'onceward', '-A', 'trust', '-E', 'UTF8', '--no-locale', '-N'];
    execFileSync(initdb, args, { ...user, cwd: folder, stdio: 'pipe' });

    const server = new PostgresServer(await freePort(), folder, options);
    await server.restart();
    return server;
  }

  urlOf(database: string) {
    return `postgres://onceward@127.0.0.1:${this.port}/${database}`;
  }

  /** Makes an empty database, and gives its URL. */
  async createDatabase() {
    const name = `test_${++this.databases}`;
    await queryPostgres(this.urlOf('postgres'), `create database ${name}`);
    return this.urlOf(name);
  }

  /** Starts the server again, with its data and on its port. */
  async restart() {
    await this.kill();
    const settings = {
      listen_addresses: '127.0.0.1',
      port: this.port,
      unix_socket_directories: '',
      max_connections: 200,
      fsync: this.options.durable ? 'on' : 'off',
    };
    const args = Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
    this.child = spawn(requireProgram('postgres'), ['-D', this.folder, ...args], {
      ...unprivileged(),
      cwd: this.folder,
      stdio: 'ignore',
    });
    endWithThisProcess(this.child, 'QUIT');
    await eventually(() => queryPostgres(this.urlOf('postgres'), 'select 1'), 60_000);
  }

  /** Freezes every process of the server: connections stay open, and nothing is answered. */
  pause() {
    const pid = this.child!.pid!;
    process.kill(pid, 'SIGSTOP');
    this.paused = [pid, ...childrenOf(pid)];
    signalAll(this.paused, 'SIGSTOP');
  }

  resume() {
    signalAll(this.paused.splice(0), 'SIGCONT');
  }

  /** Ends the server at once, as a crash would. */
  async kill() {
    const child = this.child;
    if (!child || child.exitCode !== null || child.signalCode !== null) return;
    this.resume();
    child.kill('SIGQUIT');
    await once(child, 'exit');
  }

  async stop() {
    await this.kill();
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** Runs one statement on a connection of its own. */
export async function queryPostgres(url: string, sql: string, values: unknown[] = []) {
  const client = new pg.Client(url).on('error', () => undefined);
  await client.connect();
  try {
    return (await client.query(sql, values)).rows;
  } finally {
    await client.end();
  }
}

/** PostgreSQL and PgBouncer refuse to run as root. */
export function unprivileged() {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string) => Number(execFileSync('id', [flag, 'nobody']));
  return { uid: id('-u'), gid: id('-g') };
}

function childrenOf(pid: number) {
  let listed: string;
  try {
    listed = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8');
  } catch {
    listed = execFileSync('pgrep', ['-P', String(pid)], { encoding: 'utf8' });
  }
  return listed.split(/\s+/).filter(Boolean).map(Number);
}

function signalAll(pids: number[], signal: NodeJS.Signals) {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch {
      // That connection has ended meanwhile.
    }
  }
}
