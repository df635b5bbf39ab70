import type { EventEmitter } from 'node:events';
import type { Writable } from 'node:stream';
import { Command } from 'ioredis';
import { causeOf } from '../../core/events.js';
import { createClient } from './client.js';
import { RedisLink } from './link.js';
import type { RedisTarget } from './redis-url.js';
import { isUnknownScript, type Script, type ScriptArgument } from './script.js';
import { redact } from './target.js';

const CLOSED = 'the connection was closed';

/** The scripts whose source Redis has been given, by connection. */
type SentScripts = WeakMap<Writable, Set<Script<unknown>>>;

/** A client of the module's own. Nothing that Redis may have run is ever sent again. */
export class OwnLink extends RedisLink {
  private sent: SentScripts = new WeakMap();
  private lastError = CLOSED;

  constructor(
    private readonly target: RedisTarget,
    private readonly timeoutMs: number,
  ) {
    super(createClient(target, timeoutMs));
    const client: EventEmitter = this.client;
    client.on('error', (error) => (this.lastError = causeOf(error)));
    client.on('ready', () => (this.lastError = CLOSED));
  }

  override ping(): Promise<void> {
    return super.ping().catch((error: unknown) => Promise.reject(this.explain(error)));
  }

  /** Waits for the replies that are due, unless Redis is away, and disconnects. */
  override async close(): Promise<void> {
    await super.close();
    await Promise.allSettled(this.masters.map((master) => master.ping()));
    this.client.disconnect();
  }

  protected send(
    script: Script<unknown>,
    keys: readonly string[],
    args: ScriptArgument[],
  ): Promise<unknown> {
    const sentAt = Date.now();
    const send = (): Promise<unknown> =>
      this.client.sendCommand(new ScriptCommand(script, keys, args, this.sent)) as Promise<unknown>;
    return send().catch((error: unknown) => {
      if (!isUnknownScript(error)) throw this.explain(error);
      this.sent = new WeakMap();
      // A late second try could land behind the release that follows a claim's timeout.
      if (Date.now() - sentAt >= this.timeoutMs / 2) throw error;
      return send();
    });
  }

  /** Without a connection, ioredis speaks only of its queue. The cause came in an earlier event. */
  private explain(error: unknown): Error {
    if (!causeOf(error).includes('enableOfflineQueue')) return error as Error;
    return new Error(`not connected to Redis: ${redact(this.lastError, this.target)}`);
  }
}

/**
 * Beside `client.evalsha`, this saves 4% of the CPU time of a key's first use: it skips the
 * flattening of arguments, and all that one turn of the event loop sends goes out in one write.
 */
class ScriptCommand extends Command {
  constructor(
    private readonly script: Script<unknown>,
    keys: readonly string[],
    args: ScriptArgument[],
    private readonly sent: SentScripts,
  ) {
    super('evalsha');
    this.args = [script.sha, keys.length, ...keys, ...args];
    this.stringifyArguments();
  }

  /** ioredis calls this just before it writes, which is when a Cluster has chosen the socket. */
  override toWritable(socket: Writable): string | Buffer {
    const known = this.sent.get(socket) ?? new Set();
    // The first call carries the source. A second try would lose its place in line, and a claim
    // would land behind its release: the test of a frozen Redis shows that.
    if (!known.has(this.script)) {
      this.sent.set(socket, known.add(this.script));
      this.name = 'eval';
      this.args[0] = this.script.source;
    }
    if (socket.writableCorked === 0) {
      socket.cork();
      process.nextTick(uncork, socket);
    }
    return super.toWritable(socket);
  }
}

function uncork(socket: Writable): void {
  socket.uncork();
}
