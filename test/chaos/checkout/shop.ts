import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { ApiClient } from '../../support/api-client.js';
import { endWithThisProcess } from '../../support/child-process.js';
import { freePort } from '../../support/network.js';
import { redirectEnv } from '../../support/redirect.js';
import type { Replica } from '../scenario.js';

const ROOT = new URL('../../../', import.meta.url);
const SOURCES = fileURLToPath(new URL('examples/checkout/src', ROOT));
const BOOT_WITHIN_MS = 180_000;
const DATABASE_AWAY = /ECONN|EPIPE|database system|terminat|connection.* (closed|lost)|primary/i;
const KEPT_OUTPUT = 20_000;

/** Pairs of a text in the example's source and its replacement. */
export type Edits = readonly (readonly [string, string])[];

/** Compiles `examples/checkout` against `dist/`, so that nothing needs to be installed. */
export function buildShop(edits: Edits = [], replaced: Record<string, string> = {}) {
  const files = readdirSync(SOURCES).filter((name) => name.endsWith('.ts'));
  let sources = files.map((name) => replaced[name] ?? readFileSync(join(SOURCES, name), 'utf8'));
  for (const [from, to] of edits) {
    if (!sources.some((text) => text.includes(from))) throw new Error(`The example has no ${from}`);
    sources = sources.map((text) => text.replace(from, to));
  }
  return buildApplication(Object.fromEntries(files.map((name, index) => [name, sources[index]!])));
}

/** Compiles files, given by name, as the example's are. */
export function buildApplication(files: Record<string, string>) {
  const ts: typeof import('typescript') = createRequire(import.meta.url)('typescript');
  const { compilerOptions } = JSON.parse(readFileSync(join(SOURCES, '../tsconfig.json'), 'utf8'));
  const folder = mkdtempSync(join(tmpdir(), 'onceward-checkout-'));
  symlinkSync(fileURLToPath(new URL('node_modules', ROOT)), join(folder, 'node_modules'));
  writeFileSync(join(folder, 'package.json'), '{"type":"module"}');
  for (const [name, text] of Object.entries(files)) {
    const source = text.replace(/'@onceward\/nestjs(\/\w+)?'/g, (_, entry = '') =>
      JSON.stringify(new URL(`dist/idempotency${entry}/index.js`, ROOT)),
    );
    const { outputText } = ts.transpileModule(source, {
      compilerOptions: { ...compilerOptions, module: 'esnext' },
    });
    writeFileSync(join(folder, name.replace(/ts$/, 'js')), outputText);
  }
  return { folder, stop: () => rmSync(folder, { recursive: true, force: true }) };
}

/** One process of the example, or of another application, on a free loopback port. */
export class Shop implements Replica {
  /** The end of what the current run has written. */
  output = '';
  private child?: ChildProcess;
  readonly client: ApiClient;

  private constructor(
    private readonly folder: string,
    private readonly port: number,
    private readonly env: Record<string, string>,
  ) {
    const url = `http://127.0.0.1:${port}`;
    this.client = new ApiClient({ adminUrl: url, apiUrl: url });
  }

  /** It runs once {@link restart} has been called. */
  static async at(folder: string, env: Record<string, string>) {
    return new Shop(folder, await freePort(), env);
  }

  get running() {
    return this.child?.exitCode === null && this.child.signalCode === null;
  }

  /** The name is in the order's email address, and makes its key. */
  checkOut(name: string, { item = 'book', card = 'good' } = {}, signal?: AbortSignal) {
    const cart = { email: `${name}@example.com`, item, card };
    return this.client.post('/checkout', cart, { key: `a-key-long-enough-for-${name}`, signal });
  }

  signal(signal: NodeJS.Signals) {
    this.child?.kill(signal);
  }

  /** As a supervisor would, it tries again after a boot that found its database away. */
  async restart() {
    await this.stop();
    const deadline = Date.now() + BOOT_WITHIN_MS;
    do {
      this.spawn();
      while (this.running && Date.now() < deadline) {
        if (await this.client.get('/').catch(() => undefined)) return;
        await sleep(25);
      }
    } while (Date.now() < deadline && DATABASE_AWAY.test(this.output));
    throw new Error(`The shop did not start:\n${this.output}`);
  }

  async stop() {
    if (!this.running) return;
    this.signal('SIGKILL');
    await once(this.child!, 'exit');
  }

  private spawn() {
    const child = spawn(process.execPath, ['main.js'], {
      cwd: this.folder,
      stdio: ['ignore', 'pipe', 'pipe'],
      env: { PORT: String(this.port), NO_COLOR: '1', ...redirectEnv(), ...this.env },
    });
    endWithThisProcess(child);
    this.child = child;
    this.output = '';
    child.once('exit', (code, signal) => {
      if (this.child === child) this.output += `\nIt ended with ${signal ?? code}.`;
    });
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => (this.output = (this.output + chunk).slice(-KEPT_OUTPUT)));
    }
  }
}
