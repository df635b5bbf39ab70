import type { EventEmitter } from 'node:events';
import type { Cluster, Redis } from 'ioredis';
import type { Script, ScriptArgument } from './script.js';

export type RedisClient = Redis | Cluster;

/** How the store uses a client, which depends on whose the client is. */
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
