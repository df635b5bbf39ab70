import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { endWithThisProcess } from '../../support/child-process.js';
import { redirectEnv } from '../../support/redirect.js';
import { eventually } from '../../support/waiting.js';

export const ROOT = fileURLToPath(new URL('../../..', import.meta.url));
export const { version: VERSION } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
export const MODULE_FOLDER = join(ROOT, 'release/onceward-nestjs');
export const MODULE_TARBALL = `${MODULE_FOLDER}-${VERSION}.tgz`;
export const CLIENT_TARBALL = join(ROOT, `release/onceward-client-${VERSION}.tgz`);

/** What npm needs to reach its registry stays; a developer's own settings for the product don't. */
const PRODUCT_SETTING = /^(REDIS_URL|DATABASE_|IDEMPOTENCY_|LYEVE_|JWT_|NODE_ENV|NODE_PATH)/;
const ENVIRONMENT = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !PRODUCT_SETTING.test(name)),
  ),
  SCARF_ANALYTICS: 'false',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_prefer_offline: 'true',
};

/** Runs a program to its end and gives all that it printed, in the error too if it fails. */
export function run(cwd: string, program: string, args: string[], env = {}) {
  return new Promise<string>((resolve, reject) => {
    const options = { cwd, env: { ...ENVIRONMENT, ...env }, maxBuffer: 64 << 20 };
    execFile(program, args, options, (error, stdout, stderr) => {
      if (error) reject(new Error(`${program} ${args.join(' ')} failed:\n${stdout}${stderr}`));
      else resolve(stdout + stderr);
    });
  });
}

export type Running = ChildProcess & { output: string };

/** Somebody else's project: a temporary folder outside the checkout. */
export class Project {
  readonly folder = mkdtempSync(join(tmpdir(), 'onceward-project-'));
  private readonly children: ChildProcess[] = [];

  write(path: string, content: string | object) {
    const file = join(this.folder, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, typeof content === 'string' ? content : JSON.stringify(content));
  }

  /** Copies a file or folder of the checkout. */
  copy(from: string, to: string) {
    const filter = (path: string) => !/\/(node_modules|dist|package-lock\.json)$/.test(path);
    cpSync(join(ROOT, from), join(this.folder, to), { recursive: true, filter });
  }

  npm(...args: string[]) {
    return run(this.folder, 'npm', args);
  }

  /** Runs the project's own Node program, for which the default Redis address leads nowhere. */
  node(...args: string[]) {
    return run(this.folder, process.execPath, args, redirectEnv());
  }

  tsc(...args: string[]) {
    return this.node('node_modules/typescript/bin/tsc', ...args);
  }

  /** Starts a server, with a message channel to it. */
  start(file: string, env: Record<string, string>) {
    return this.startProgram(process.execPath, [file], env);
  }

  /** Starts it in a process group of its own, so that what it starts ends with it. */
  startProgram(program: string, args: string[], env: Record<string, string>): Running {
    const child = spawn(program, args, {
      detached: true,
      cwd: this.folder,
      env: { ...ENVIRONMENT, ...redirectEnv(), ...env },
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    });
    const running = Object.assign(child, { output: '' });
    child.stdout?.on('data', (chunk) => (running.output += chunk));
    child.stderr?.on('data', (chunk) => (running.output += chunk));
    endWithThisProcess(child, 'KILL', -child.pid!);
    this.children.push(child);
    return running;
  }

  async remove() {
    await Promise.all(this.children.map(kill));
    rmSync(this.folder, { recursive: true, force: true });
  }
}

export async function kill(child: ChildProcess) {
  if (child.exitCode !== null || child.signalCode !== null) return;
  process.kill(-child.pid!, 'SIGKILL');
  await once(child, 'exit');
}

export async function untilListening(server: Running, port: number) {
  await eventually(() => fetch(`http://127.0.0.1:${port}`), 60_000).catch(() => {
    throw new Error(`It did not start:\n${server.output}`);
  });
}
