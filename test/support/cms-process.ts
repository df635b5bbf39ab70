import { spawn, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { ApiClient, ok } from './api-client.js';
import { endWithThisProcess } from './child-process.js';
import { freePort } from './network.js';
import { redirectEnv } from './redirect.js';

const MAIN = fileURLToPath(new URL('../../dist/main.js', import.meta.url));
const MAX_OUTPUT = 4_000_000;

export const SETUP_TOKEN = 'a-setup-token-for-tests';
export const PASSWORD = 'a-password-for-tests';
export const ROOT_EMAIL = 'root@example.com';

export interface CmsOptions {
  /** On top of the harness's own; `undefined` unsets one. Nothing else is inherited but `PATH`. */
  env?: Record<string, string | undefined>;
  /** Another build's entry, such as `dist/main.js` in another checkout. */
  main?: string;
  /** Flags for Node, such as `['--import', path]`. */
  nodeArgs?: string[];
  /** Arguments for the server. */
  args?: string[];
  /** Files for its working folder, such as `.env`. */
  files?: Record<string, string | Buffer>;
  /** Where `localhost:6379` and `.test` names lead. By default, nowhere. */
  redirects?: Record<string, number>;
}

/** The built server, as a real process with a temporary folder and two free loopback ports. */
export class CmsProcess {
  readonly folder = mkdtempSync(join(tmpdir(), 'onceward-cms-'));
  /** A caller who has not signed in. */
  readonly anonymous = new ApiClient(this);
  /** What the current run has written to stdout and stderr; of a long run, the end. */
  output = '';
  /** The current run's exit code; null if a signal ended it. */
  exited!: Promise<number | null>;
  private child!: ChildProcess;

  private constructor(
    readonly adminUrl: string,
    readonly apiUrl: string,
    private options: CmsOptions,
  ) {}

  /** Starts the process, and waits until it serves. */
  static async start(options: CmsOptions = {}) {
    const cms = await CmsProcess.launch(options);
    await cms.ready().catch(async (error) => {
      await cms.stop();
      throw error;
    });
    return cms;
  }

  /** Starts the process without waiting, for a boot that should fail. */
  static async launch(options: CmsOptions = {}) {
    const ports = new Set<number>();
    while (ports.size < 2) ports.add(await freePort());
    const [adminUrl, apiUrl] = [...ports].map((port) => `http://127.0.0.1:${port}`);
    const cms = new CmsProcess(adminUrl!, apiUrl!, options);
    for (const [name, content] of Object.entries(options.files ?? {})) {
      writeFileSync(join(cms.folder, name), content);
    }
    cms.spawn();
    return cms;
  }

  get pid() {
    return this.child.pid!;
  }

  get running() {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  /** The JSON lines of the output. */
  get logs(): any[] {
    const whole = this.output.split('\n').slice(0, -1);
    return whole.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line));
  }

  async ready(timeoutMs = 180_000) {
    const deadline = Date.now() + timeoutMs;
    while (this.running && Date.now() < deadline) {
      const answer = await this.anonymous.get(`${this.apiUrl}/startup`).catch(() => undefined);
      if (answer?.status === 200) return;
      await sleep(25);
    }
    throw new Error(`The server did not start:\n${this.output}`);
  }

  /** Makes the first user, and gives that super admin's client. */
  async setUp() {
    const body = { email: ROOT_EMAIL, password: PASSWORD, setup_token: SETUP_TOKEN };
    const { token } = await ok(this.anonymous.post('/api/admin/setup', body));
    return this.anonymous.withToken(token);
  }

  /** Has `admin` add a user to the tenant that it acts in, and signs that user in. */
  async addUser(admin: ApiClient, role: string) {
    const credentials = {
      email: `${role}-${randomUUID().slice(0, 8)}@example.com`,
      password: PASSWORD,
    };
    await ok(admin.post('/api/admin/users', { ...credentials, roles: [role] }));
    const { user, token, refresh_token } = await ok(
      this.anonymous.post('/api/admin/auth/login', credentials),
    );
    return Object.assign(this.anonymous.withToken(token), { user, refreshToken: refresh_token });
  }

  signal(signal: NodeJS.Signals) {
    this.child.kill(signal);
  }

  /** Signals the process, and gives its exit code. Its folder stays. */
  kill(signal: NodeJS.Signals = 'SIGKILL') {
    this.signal(signal);
    return this.exited;
  }

  /** Kills the process if it runs, and starts it again on the same ports and folder. */
  async restart(env: CmsOptions['env'] = {}) {
    await this.kill();
    this.options = { ...this.options, env: { ...this.options.env, ...env } };
    this.spawn();
    await this.ready();
  }

  async stop() {
    await this.kill();
    rmSync(this.folder, { recursive: true, force: true });
  }

  private spawn() {
    const { env, main = MAIN, nodeArgs = [], args = [], redirects } = this.options;
    const child = spawn(process.execPath, [...nodeArgs, main, ...args], {
      cwd: this.folder,
      stdio: ['ignore', 'pipe', 'pipe'],
      env: {
        PATH: process.env.PATH,
        ADMIN_LISTEN_ADDR: new URL(this.adminUrl).host,
        API_LISTEN_ADDR: new URL(this.apiUrl).host,
        LYEVE_SETUP_TOKEN: SETUP_TOKEN,
        SHUTDOWN_DRAIN: '0s',
        AWS_EC2_METADATA_DISABLED: 'true',
        ...redirectEnv(redirects),
        ...env,
      },
    });
    endWithThisProcess(child);
    this.child = child;
    this.output = '';
    this.exited = once(child, 'close').then(([code]) => code);
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => {
        this.output += text;
        if (this.output.length > MAX_OUTPUT) {
          this.output = this.output.slice(this.output.indexOf('\n', MAX_OUTPUT / 2) + 1);
        }
      });
    }
  }
}
