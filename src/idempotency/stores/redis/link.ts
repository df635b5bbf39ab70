import type { EventEmitter } from 'node:events';
import type { Writable } from 'node:stream';
import { Command, type Cluster, type Redis } from 'ioredis';
import { causeOf } from '../../core/events.js';
import { createClient, type RedisClient } from './client.js';
import { isUnknownScript, type Script, type ScriptArgument } from './lua.js';
import { redact, type RedisTarget } from './redis-url.js';

/** Runs scripts on a client. The module's own client and the host's need different care. */
export abstract class RedisLink {
  private readonly cleanUps: (() => void)[] = [];

  constructor(readonly client: RedisClient) {}

  /** The servers that take writes. */
  get masters(): Redis[] {
    return isCluster(this.client) ? this.client.nodes('master') : [this.client];
  }

  async run<Reply>(
    script: Script<Reply>,
    keys: readonly string[],
    args: ScriptArgument[],
  ): Promise<Reply> {
    try {
      return (await this.send(script, keys, args)) as Reply;
    } catch (error) {
      // ioredis hangs a command's arguments on its error, and a stored answer must not reach a log.
      if (error instanceof Error && 'command' in error) delete error.command;
      throw error;
    }
  }

  /** Runs a script that works in batches, and gives null until it is done. */
  async runUntilDone<Reply>(
    script: Script<Reply | null>,
    keys: readonly string[],
    args: ScriptArgument[],
  ): Promise<Reply> {
    for (;;) {
      const reply = await this.run(script, keys, args);
      if (reply !== null) return reply;
    }
  }

  async ping(): Promise<void> {
    const { client } = this;
    if (isCluster(client) && !(await client.cluster('INFO')).includes('cluster_state:ok')) {
      throw new Error('the Redis Cluster is down');
    }
    await Promise.all(this.masters.map((master) => master.ping()));
  }

  /** Calls back when a connection breaks, after which Redis may have lost what it held. */
  onDisconnect(listener: () => void): void {
    const { client } = this;
    this.listen(client, 'close', listener);
    if (!isCluster(client)) return;
    // A node may reconnect by itself, of which the Cluster says nothing.
    const watch = (node: Redis): void => void node.on('close', listener);
    client.nodes().forEach(watch);
    this.listen(client, '+node', watch);
    this.listen(client, '-node', listener);
    this.cleanUps.push(() => client.nodes().forEach((node) => node.off('close', listener)));
  }

  close(): Promise<void> {
    for (const cleanUp of this.cleanUps.splice(0)) cleanUp();
    return Promise.resolve();
  }

  protected abstract send(
    script: Script<unknown>,
    keys: readonly string[],
    args: ScriptArgument[],
  ): Promise<unknown>;

  private listen(source: EventEmitter, event: string, listener: (node: Redis) => void): void {
    source.on(event, listener);
    this.cleanUps.push(() => source.off(event, listener));
  }
}

/** Not `instanceof`: a host's client may come from another copy of ioredis. */
export function isCluster(client: RedisClient): client is Cluster {
  return client.isCluster;
}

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
    // The first call carries the source. Sending it again after NOSCRIPT would change the order of
    // commands, so that a claim could run after its own release.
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

/** ioredis has these for every command, but declares only some. */
type Evaluator = Record<'evalBuffer' | 'evalshaBuffer', (...args: unknown[]) => Promise<unknown>>;

const CONNECTING: readonly string[] = ['wait', 'connecting', 'connect'];

/** The host's client, used through its public commands alone, which add its `keyPrefix`. */
export class HostLink extends RedisLink {
  private hasBeenReady = false;

  override async ping(): Promise<void> {
    this.refuseWhileAway();
    await super.ping();
  }

  protected async send(
    script: Script<unknown>,
    keys: readonly string[],
    args: ScriptArgument[],
  ): Promise<unknown> {
    const client = this.client as unknown as Evaluator;
    this.refuseWhileAway();
    try {
      return await client.evalshaBuffer(script.sha, keys.length, ...keys, ...args);
    } catch (error) {
      if (!isUnknownScript(error)) throw error;
      return client.evalBuffer(script.source, keys.length, ...keys, ...args);
    }
  }

  /**
   * The client would queue the command, and run it long after its request was refused. Only a
   * first connection is waited for, since a lazy client makes none until it gets a command.
   */
  private refuseWhileAway(): void {
    const { status } = this.client;
    if (status === 'ready') this.hasBeenReady = true;
    else if (this.hasBeenReady || !CONNECTING.includes(status)) {
      throw new Error(`the Redis client is not connected (its status is ${status})`);
    }
  }
}
