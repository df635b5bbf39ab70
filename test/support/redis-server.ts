import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import type { Certificate } from './certificate.js';
import { endWithThisProcess } from './child-process.js';
import { freePort } from './network.js';
import { requireProgram } from './system-packages.js';

export interface RedisServerOptions {
  /** The path of another server, such as Valkey. */
  program?: string;
  port?: number;
  password?: string;
  /** More arguments for `redis-server`, such as `['--maxmemory-policy', 'allkeys-lru']`. */
  args?: string[];
  /** Lines of its configuration file, which a Sentinel needs. */
  config?: string[];
  /** With a certificate it speaks TLS only, to its peers too. */
  tls?: Certificate;
}

/** A real Redis on a loopback port. It saves nothing, so it restarts empty. */
export class RedisServer {
  private child?: ChildProcess;
  readonly folder = mkdtempSync(join(tmpdir(), 'onceward-redis-'));

  private constructor(
    readonly port: number,
    private readonly options: RedisServerOptions,
  ) {
    writeFileSync(join(this.folder, 'redis.conf'), (options.config ?? []).join('\n') + '\n');
  }

  static async start(options: RedisServerOptions = {}): Promise<RedisServer> {
    for (let attempt = 1; ; attempt++) {
      const server = new RedisServer(options.port ?? (await freePort()), options);
      try {
        await server.restart();
        return server;
      } catch (error) {
        await server.stop();
        // Another process may take a free port before Redis binds it.
        if (options.port !== undefined || attempt === 3) throw error;
      }
    }
  }

  get url() {
    const { password, tls } = this.options;
    const credentials = password ? `:${encodeURIComponent(password)}@` : '';
    return `${tls ? 'rediss' : 'redis'}://${credentials}127.0.0.1:${this.port}/0`;
  }

  get pid() {
    return this.child?.pid;
  }

  /** Runs one command on a connection of its own. */
  async command(name: string, ...args: (string | number | Buffer)[]): Promise<any> {
    const client = new Redis({
      host: '127.0.0.1',
      port: this.port,
      password: this.options.password,
      protocol: 2,
      enableReadyCheck: false,
      maxRetriesPerRequest: 0,
      retryStrategy: null,
      tls: this.options.tls && { ca: this.options.tls.pem },
    }).on('error', () => {});
    try {
      return await client.call(name, ...args);
    } finally {
      client.disconnect();
    }
  }

  async flushall() {
    await this.command('FLUSHALL');
  }

  /** Freezes it with SIGSTOP: connections stay open and nothing is answered. */
  pause() {
    this.child?.kill('SIGSTOP');
  }

  resume() {
    this.child?.kill('SIGCONT');
  }

  /** Ends it with SIGKILL. `restart` brings it back. */
  async kill() {
    const { child } = this;
    if (!child || child.exitCode !== null || child.signalCode !== null) return;
    child.kill('SIGKILL');
    await once(child, 'exit');
  }

  /** Kills it if it runs, and starts it on the same port. */
  async restart() {
    await this.kill();
    const { password, tls, args = [] } = this.options;
    this.child = spawn(
      this.options.program ?? requireProgram('redis-server'),
      [
        join(this.folder, 'redis.conf'),
        ...args,
        ...['--bind', '127.0.0.1'],
        ...(args.includes('--sentinel') ? [] : ['--save', '']),
        ...(tls ? tlsArguments(this.port, tls) : ['--port', String(this.port)]),
        ...(password ? ['--requirepass', password] : []),
      ],
      { cwd: this.folder },
    );
    endWithThisProcess(this.child);
    await untilListening(this.child);
  }

  /** Ends it for good and removes its folder. */
  async stop() {
    await this.kill();
    rmSync(this.folder, { recursive: true, force: true });
  }
}

function tlsArguments(port: number, { file, keyFile }: Certificate) {
  return [
    ...['--port', '0', '--tls-port', String(port), '--tls-auth-clients', 'no'],
    ...['--tls-cert-file', file, '--tls-key-file', keyFile, '--tls-ca-cert-file', file],
    ...['--tls-replication', 'yes', '--tls-cluster', 'yes'],
  ];
}

function untilListening(child: ChildProcess) {
  return new Promise<void>((resolve, reject) => {
    let log: string | undefined = '';
    const read = (chunk: Buffer) => {
      if (log === undefined) return;
      log += chunk.toString();
      if (!/ready to accept connections|Sentinel ID is/i.test(log)) return;
      log = undefined;
      resolve();
    };
    child.stdout?.on('data', read);
    child.stderr?.on('data', read);
    child.once('error', reject);
    child.once('close', () => reject(new Error(`redis-server did not start:\n${log}`)));
  });
}
