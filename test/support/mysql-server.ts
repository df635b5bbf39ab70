import assert from 'node:assert/strict';
import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import mysql from 'mysql2/promise';
import { endWithThisProcess } from './child-process.js';
import { requireCondaMySql } from './conda-packages.js';
import { freePort } from './network.js';
import { requireProgram } from './system-packages.js';
import { eventually } from './waiting.js';

export type Flavour = 'mysql' | 'mariadb';

export interface MySqlOptions {
  /** Flush commits to disk, as in production. Only a benchmark can tell the difference. */
  durable?: boolean;
}

/** A real MySQL or MariaDB in a temporary folder, on a free loopback port. */
export class MySqlServer {
  private child?: ChildProcess;
  private databases = 0;
  private readonly folder = mkdtempSync(join(tmpdir(), 'onceward-mysql-'));

  private constructor(
    readonly flavour: Flavour,
    readonly port: number,
    private readonly options: MySqlOptions,
  ) {}

  static async start(flavour: Flavour, options: MySqlOptions = {}) {
    const server = new MySqlServer(flavour, await freePort(), options);
    const [program, flag] =
      flavour === 'mysql'
        ? [server.program, '--initialize-insecure']
        : [requireProgram('mariadb-install-db'), '--auth-root-authentication-method=normal'];
    await promisify(execFile)(program, [...server.args, flag]);
    await server.restart();
    return server;
  }

  urlOf(database: string) {
    return `mysql://root@127.0.0.1:${this.port}/${database}`;
  }

  /** Makes an empty database, and gives its URL. */
  async createDatabase() {
    const name = `test_${++this.databases}`;
    await queryMySql(this.urlOf(''), `create database ${name} character set utf8mb4`);
    return this.urlOf(name);
  }

  /** Starts the server again, with its data and on its port. */
  async restart() {
    await this.kill();
    const address = [
      '--bind-address=127.0.0.1',
      `--port=${this.port}`,
      '--socket=socket',
      '--max-connections=400',
    ];
    const own = this.flavour === 'mysql' ? ['--mysqlx=off'] : [];
    this.child = spawn(this.program, [...this.args, ...address, ...own], { stdio: 'ignore' });
    endWithThisProcess(this.child);
    await eventually(() => queryMySql(this.urlOf(''), 'select 1'), 90_000);
  }

  /** Freezes the server: connections stay open, and nothing is answered. */
  pause() {
    this.child!.kill('SIGSTOP');
  }

  resume() {
    this.child!.kill('SIGCONT');
  }

  /** Ends the server at once, as a crash would. */
  async kill() {
    const child = this.child;
    if (!child || child.exitCode !== null || child.signalCode !== null) return;
    child.kill('SIGKILL');
    await once(child, 'exit');
  }

  async stop() {
    await this.kill();
    rmSync(this.folder, { recursive: true, force: true });
  }

  private get program() {
    return this.flavour === 'mysql' ? requireCondaMySql() : requireProgram('mariadbd');
  }

  private get args() {
    // At 2, a commit still outlasts a kill of the server.
    const quick = [
      '--innodb-flush-log-at-trx-commit=2',
      '--skip-log-bin',
      '--skip-innodb-doublewrite',
    ];
    return [
      '--no-defaults',
      `--datadir=${this.folder}`,
      '--performance-schema=off',
      ...(process.getuid?.() === 0 ? ['--user=root'] : []),
      ...(this.options.durable ? [] : quick),
    ];
  }
}

/** Runs a statement, or several, on a connection of its own. */
export async function queryMySql(uri: string, sql: string, values: unknown[] = []): Promise<any> {
  // Without an address the driver would go to port 3306, whose server no test has started.
  assert(uri, 'The server has not started');
  const connection = await mysql.createConnection({ uri, multipleStatements: true });
  connection.on('error', () => undefined);
  try {
    return (await connection.query(sql, values))[0];
  } finally {
    await connection.end();
  }
}
