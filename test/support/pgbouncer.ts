import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { endWithThisProcess } from './child-process.js';
import { freePort } from './network.js';
import { queryPostgres, unprivileged, type PostgresServer } from './postgres-server.js';
import { requireProgram } from './system-packages.js';
import { eventually } from './waiting.js';

/** A real PgBouncer in transaction mode, and otherwise as it comes, on a free loopback port. */
export class PgBouncer {
  private constructor(
    readonly port: number,
    private readonly folder: string,
    private readonly child: ChildProcess,
  ) {}

  /** `settings` are further lines of its `[pgbouncer]` section, such as `default_pool_size`. */
  static async start(postgres: PostgresServer, settings: Record<string, string | number> = {}) {
    const program = requireProgram('pgbouncer');
    const port = await freePort();
    const folder = mkdtempSync(join(tmpdir(), 'onceward-pgbouncer-'));
    chmodSync(folder, 0o755);
    const lines = Object.entries({
      listen_addr: '127.0.0.1',
      listen_port: port,
      unix_socket_dir: '',
      auth_type: 'trust',
      auth_file: 'users.txt',
      pool_mode: 'transaction',
      ...settings,
    }).map(([name, value]) => `${name} = ${value}`);
    const databases = `* = host=127.0.0.1 port=${postgres.port}`;
    const write = (name: string, ...text: string[]) =>
      writeFileSync(join(folder, name), `${text.join('\n')}\n`);
    write('users.txt', '"onceward" ""');
    write('pgbouncer.ini', '[databases]', databases, '[pgbouncer]', ...lines);

    const options = { ...unprivileged(), cwd: folder, stdio: 'ignore' } as const;
    const child = spawn(program, ['pgbouncer.ini'], options);
    endWithThisProcess(child);
    const bouncer = new PgBouncer(port, folder, child);
    await eventually(() => queryPostgres(bouncer.urlOf(postgres.urlOf('postgres')), 'select 1'));
    return bouncer;
  }

  /** The URL that reaches the same database as `directUrl`, through PgBouncer. */
  urlOf(directUrl: string) {
    return Object.assign(new URL(directUrl), { port: this.port }).href;
  }

  async stop() {
    if (this.child.kill('SIGKILL')) await once(this.child, 'exit');
    rmSync(this.folder, { recursive: true, force: true });
  }
}
