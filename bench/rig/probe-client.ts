import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import type { Questions } from '../server/protocol.js';
import { fromRoot } from './paths.js';

const TIMEOUT_MS = 60_000;

/** Asks a server, which was started with `nodeArgs` and `env`, one question at a time. */
export class ProbeClient {
  readonly nodeArgs = [
    '--expose-gc',
    '--import',
    pathToFileURL(fromRoot('bench/dist/probe.js')).href,
  ];
  private socket?: Socket;
  private replies?: AsyncIterator<string, undefined>;
  private readonly listener = createServer({ noDelay: true }, (socket) => {
    this.socket = socket;
    const lines = createInterface(socket).on('error', () => undefined);
    this.replies = lines[Symbol.asyncIterator]();
  });

  static async start(): Promise<ProbeClient> {
    const probe = new ProbeClient();
    await once(probe.listener.listen(0, '127.0.0.1'), 'listening');
    return probe;
  }

  get env(): Record<string, string> {
    return { BENCH_PROBE_PORT: String((this.listener.address() as AddressInfo).port) };
  }

  async ask<Name extends keyof Questions>(
    question: Name,
    ...args: Parameters<Questions[Name]>
  ): Promise<Awaited<ReturnType<Questions[Name]>>> {
    const silence = `The server did not answer "${question}"`;
    const timer = setTimeout(() => this.socket?.destroy(new Error(silence)), TIMEOUT_MS).unref();
    this.socket?.write(`${JSON.stringify([question, ...args])}\n`);
    const reply = await this.replies?.next().finally(() => clearTimeout(timer));
    if (reply?.value === undefined) throw new Error(silence);
    return JSON.parse(reply.value) as Awaited<ReturnType<Questions[Name]>>;
  }

  stop(): void {
    this.socket?.destroy();
    this.listener.close();
  }
}
